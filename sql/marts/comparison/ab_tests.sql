-- Internal: one row a row of ab_shifts, with the t test of its change or else its test in turns, and its q-value.
-- `low` and `high` are the 95% interval of `change`.
CREATE MACRO ab_tests(shift_rows) AS TABLE
    WITH paired AS (
        SELECT
            *,
            -- Single runs stray far more often than a normal distribution does.
            if(noise_source = 'history', least(df, (thresholds()).single_run_df), df) AS tail_df,
            standard_error * t_critical(df) AS margin,
            CASE
                WHEN noise_source IS NULL OR turns IS NOT NULL THEN NULL
                WHEN own_change = 0 THEN 1
                ELSE t_tail(own_change / standard_error, tail_df)
            END AS pair_p_value,
            list_append(x.earlier_values, x.value) AS level_values,
            list_avg(level_values) AS level
        FROM query_table(shift_rows)
    ),

    -- Half the noise in a change is A's. Where the runs just before A agree with it, their mean is a better baseline.
    tested AS (
        SELECT
            *,
            CASE
                WHEN turns IS NOT NULL THEN turns.p_value
                WHEN
                    noise_source = 'history' AND x.runs = 1 AND NOT is_constant AND run_shift IS NULL
                    AND pair_p_value <= (thresholds()).significance
                    AND is_ratio = x.is_history_relative
                    AND len(x.earlier_values) = (thresholds()).earlier_runs
                    AND greatest(list_max(level_values) - level, level - list_min(level_values))
                    <= (thresholds()).level_deviations * error_a * if(is_ratio, x.value, 1)
                    -- Neighbours share noise, so they only halve A's variance. A small step may hide among them,
                    -- so there is a limit to what they can add to the evidence of the pair.
                    THEN greatest(
                            t_tail(
                                if(is_ratio, ln(y.value / level), y.value - level)
                                / sqrt(pow(standard_error, 2) - pow(error_a, 2) / 2),
                                tail_df
                            ),
                            pair_p_value / (thresholds()).level_gain
                        )
                ELSE pair_p_value
            END AS p_value
        FROM paired
    ),

    -- Benjamini and Hochberg, for each suite. Further metrics mostly repeat the primary one, and assumed noise is
    -- no evidence like the rest, so each is a family of its own.
    ranked AS (
        SELECT
            *,
            hash(y.suite, y.is_primary, is_assumed, p_value IS NULL) AS family
        FROM tested
    ),

    scaled AS (
        SELECT
            *,
            p_value * count(*) OVER (PARTITION BY family) / count(*) OVER (PARTITION BY family ORDER BY p_value)
                AS scaled_p
        FROM ranked
    )

    SELECT
        x,
        y,
        is_on_shared_params,
        is_ambiguous,
        noise_source,
        is_assumed,
        uses_history,
        run_shift,
        own_change,
        pair_p_value,
        p_value,
        min(scaled_p) OVER (PARTITION BY family ORDER BY p_value DESC) AS q_value,
        coalesce(turns.pairs, 0) AS pairs,
        coalesce(turns.is_constant, is_constant) AS is_constant,
        coalesce(turns.is_ratio, is_ratio) AS is_ratio,
        coalesce(turns.value_a, x.value) AS value_a,
        coalesce(turns.value_b, y.value) AS value_b,
        coalesce(turns.change, change) AS change,
        coalesce(turns.low, change - margin) AS low,
        coalesce(turns.high, change + margin) AS high
    FROM scaled;
