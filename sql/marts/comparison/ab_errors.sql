-- Internal: one row a row of ab_turns, with its change and that change's standard error, as Welch or Student has it.
-- Positive values change by a log ratio, others by a difference. Rows with `turns` have a test already.
CREATE MACRO ab_errors(turn_rows) AS TABLE
    WITH sourced AS (
        SELECT
            *,
            x.value > 0 AND y.value > 0 AS is_ratio,
            if(is_ratio, x.value, 1) AS scale_a,
            if(is_ratio, y.value, 1) AS scale_b,
            x.history_df + y.history_df > 0
            AND least(x.runs, y.runs) < (thresholds()).enough_repeats AS uses_history,
            CASE
                WHEN x IS NULL OR y IS NULL OR (x.is_shared AND y.is_shared) OR x.has_failed OR y.has_failed THEN NULL
                WHEN least(x.runs, y.runs) > 1 THEN 'repeats'
                WHEN x.history_df + y.history_df > 0 THEN 'history'
                WHEN greatest(x.runs, y.runs) > 1 THEN 'repeats'
                WHEN x.sample_error + y.sample_error IS NOT NULL THEN 'samples'
                WHEN is_ratio THEN 'assumed'
            END AS noise_source,
            noise_source IN ('samples', 'assumed') AS is_assumed
        FROM query_table(turn_rows)
    ),

    -- Each side's evidence about the variance of one run: a sum of squares and its degrees of freedom.
    evidence AS (
        SELECT
            *,
            x.repeats - 1 + if(uses_history, x.history_df, 0) AS df_a,
            y.repeats - 1 + if(uses_history, y.history_df, 0) AS df_b,
            sum_of_squares(x, uses_history) / (scale_a * scale_a) AS squares_a,
            sum_of_squares(y, uses_history) / (scale_b * scale_b) AS squares_b
        FROM sourced
    ),

    variances AS (
        SELECT
            *,
            least(df_a, df_b) = 0
            OR (uses_history AND least(x.history_df, y.history_df) = 0)
            -- So few runs cannot tell two variances apart, and with equal counts it matters little.
            OR (noise_source = 'repeats' AND df_a = df_b AND df_a + 1 < (thresholds()).repeats_for_welch) AS is_pooled,
            if(is_pooled, (squares_a + squares_b) / (df_a + df_b), squares_a / df_a) / x.repeats AS variance_a,
            if(is_pooled, (squares_a + squares_b) / (df_a + df_b), squares_b / df_b) / y.repeats AS variance_b,
            if(is_ratio, 1, greatest(abs(x.value), abs(y.value))) AS magnitude,
            -- Anything smaller is rounding.
            NOT is_assumed AND sqrt(variance_a + variance_b) <= 1e-12 * magnitude AS is_constant
        FROM evidence
    )

    SELECT
        x,
        y,
        turns,
        is_on_shared_params,
        is_ambiguous,
        noise_source,
        is_assumed,
        uses_history,
        is_constant,
        is_ratio,
        if(is_ratio, ln(y.value / x.value), y.value - x.value) AS change,
        sqrt(variance_a) AS error_a,
        CASE
            WHEN noise_source IS NULL THEN NULL
            -- Samples show how well one run knows its own value. They say nothing of the next run.
            WHEN is_assumed
                THEN sqrt(
                        pow((thresholds()).assumed_noise * magnitude, 2)
                        + coalesce(pow(x.sample_error / scale_a, 2) + pow(y.sample_error / scale_b, 2), 0)
                    )
            WHEN is_constant THEN (thresholds()).noise_when_constant * magnitude
            ELSE sqrt(variance_a + variance_b)
        END AS standard_error,
        CASE
            WHEN noise_source IS NULL THEN NULL
            WHEN is_assumed THEN 1e7
            WHEN is_pooled OR is_constant THEN df_a + df_b
            ELSE pow(variance_a + variance_b, 2) / (pow(variance_a, 2) / df_a + pow(variance_b, 2) / df_b)
        END AS df
    FROM variances;
