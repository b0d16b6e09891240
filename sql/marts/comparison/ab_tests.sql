-- Internal: one row a row of ab_pairs, with Welch's or Student's t test of its change.
-- Positive values are tested as a log ratio, others as a difference.
CREATE MACRO ab_tests(pair_rows) AS TABLE
    WITH sourced AS (
        SELECT
            *,
            x.value > 0 AND y.value > 0 AS is_ratio,
            if(is_ratio, x.value, 1) AS scale_a,
            if(is_ratio, y.value, 1) AS scale_b,
            x.history_df + y.history_df > 0
            AND least(x.repeats, y.repeats) < (thresholds()).enough_repeats AS uses_history,
            CASE
                WHEN x IS NULL OR y IS NULL OR (x.is_shared AND y.is_shared) OR x.has_failed OR y.has_failed THEN NULL
                WHEN least(x.repeats, y.repeats) > 1 THEN 'repeats'
                WHEN x.history_df + y.history_df > 0 THEN 'history'
                WHEN greatest(x.repeats, y.repeats) > 1 THEN 'repeats'
                WHEN x.sample_error + y.sample_error IS NOT NULL THEN 'samples'
            END AS noise_source
        FROM query_table(pair_rows)
    ),

    -- Each side's evidence about the variance of one run: a sum of squares and its degrees of freedom.
    evidence AS (
        SELECT
            *,
            if(noise_source = 'samples', x.sample_df, x.repeats - 1 + if(uses_history, x.history_df, 0)) AS df_a,
            if(noise_source = 'samples', y.sample_df, y.repeats - 1 + if(uses_history, y.history_df, 0)) AS df_b,
            sum_of_squares(x, noise_source = 'samples', uses_history) / (scale_a * scale_a) AS squares_a,
            sum_of_squares(y, noise_source = 'samples', uses_history) / (scale_b * scale_b) AS squares_b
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
            if(is_pooled, (squares_a + squares_b) / (df_a + df_b), squares_b / df_b) / y.repeats AS variance_b
        FROM evidence
    ),

    errors AS (
        SELECT
            *,
            if(is_ratio, ln(y.value / x.value), y.value - x.value) AS change,
            if(is_ratio, 1, greatest(abs(x.value), abs(y.value))) AS magnitude,
            -- Anything smaller is rounding.
            sqrt(variance_a + variance_b) <= 1e-12 * magnitude AS is_constant
        FROM variances
    ),

    statistics AS (
        SELECT
            *,
            CASE
                WHEN noise_source IS NULL THEN NULL
                WHEN is_constant THEN (thresholds()).noise_when_constant * magnitude
                ELSE sqrt(variance_a + variance_b)
            END AS standard_error,
            CASE
                WHEN noise_source IS NULL THEN NULL
                WHEN is_pooled OR is_constant THEN df_a + df_b
                ELSE pow(variance_a + variance_b, 2) / (pow(variance_a, 2) / df_a + pow(variance_b, 2) / df_b)
            END AS df
        FROM errors
    ),

    paired AS (
        SELECT
            *,
            standard_error * t_critical(df) AS margin,
            CASE
                WHEN noise_source IS NULL THEN NULL
                WHEN change = 0 THEN 1
                ELSE t_tail(change / standard_error, df)
            END AS pair_p_value,
            list_append(x.earlier_values, x.value) AS level_values,
            list_avg(level_values) AS level
        FROM statistics
    ),

    -- Half the noise in a change is A's. Where the runs just before A agree with it, their mean is a better baseline.
    tested AS (
        SELECT
            *,
            CASE
                WHEN
                    noise_source = 'history' AND x.runs = 1 AND NOT is_constant
                    AND pair_p_value <= (thresholds()).significance
                    AND is_ratio = x.is_history_relative
                    AND len(x.earlier_values) = (thresholds()).earlier_runs
                    AND greatest(list_max(level_values) - level, level - list_min(level_values))
                    <= (thresholds()).level_deviations * sqrt(variance_a) * scale_a
                    -- Neighbours share noise, so they only halve A's variance. A small step may hide among them,
                    -- so there is a limit to what they can add to the evidence of the pair.
                    THEN greatest(
                            t_tail(
                                if(is_ratio, ln(y.value / level), y.value - level) / sqrt(variance_a / 2 + variance_b),
                                df
                            ),
                            pair_p_value / (thresholds()).level_gain
                        )
                ELSE pair_p_value
            END AS p_value
        FROM paired
    ),

    -- Benjamini and Hochberg. Further metrics mostly repeat the primary one, and tests on samples are too eager,
    -- so each is a family of its own.
    ranked AS (
        SELECT
            *,
            (y.is_primary, noise_source = 'samples', p_value IS NULL) AS family,
            p_value * count(*) OVER (PARTITION BY y.is_primary, noise_source = 'samples', p_value IS NULL)
            / count(*) OVER (PARTITION BY y.is_primary, noise_source = 'samples', p_value IS NULL ORDER BY p_value)
                AS scaled_p
        FROM tested
    )

    SELECT
        x,
        y,
        is_on_shared_params,
        is_ambiguous,
        noise_source,
        uses_history,
        is_constant,
        is_ratio,
        change,
        margin,
        pair_p_value,
        p_value,
        min(scaled_p) OVER (PARTITION BY family ORDER BY p_value DESC) AS q_value
    FROM ranked;
