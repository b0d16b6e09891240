-- Internal: one row a pair of series, x and y. Where enough of its runs were made in turns, `turns` has their test.
-- That may be looked at after every pair, and its p_value allows for all those looks. A cost is a value, or its
-- logarithm if all are positive, turned so that more is worse. `change`, `low` and `high` are turned back.
CREATE MACRO ab_turns(pair_rows) AS TABLE
    WITH numbered AS MATERIALIZED (
        SELECT
            *,
            row_number() OVER () AS pair_id
        FROM query_table(pair_rows)
    ),

    each_run AS (
        SELECT
            pair_id,
            y.higher_is_better,
            unnest(x.turns || y.turns) AS run,
            generate_subscripts(x.turns || y.turns, 1) > len(x.turns) AS is_b
        FROM numbered
        WHERE
            least(coalesce(len(x.turns), 0), coalesce(len(y.turns), 0)) >= (thresholds()).least_pairs
            AND NOT (x.is_shared OR y.is_shared OR x.has_failed OR y.has_failed)
    ),

    counted AS MATERIALIZED (
        SELECT
            pair_id,
            higher_is_better,
            is_b,
            run.turn.comparison,
            run.turn.side,
            run.value,
            row_number() OVER (PARTITION BY pair_id, is_b, run.turn ORDER BY run.recency) AS round
        FROM each_run
    ),

    paired AS (
        SELECT
            a.pair_id,
            if(a.higher_is_better, -1, 1) AS direction,
            count(*) AS pairs,
            least(min(a.value), min(b.value)) > 0 AS is_ratio,
            if(is_ratio, 1, greatest(max(abs(a.value)), max(abs(b.value)), 1e-300)) AS magnitude,
            list_sort(list((a.comparison, a.side, a.round, a.value, b.value))) AS both_values
        FROM counted AS a
        INNER JOIN counted AS b
            ON a.pair_id = b.pair_id AND a.comparison = b.comparison AND a.round = b.round AND a.side != b.side
        WHERE NOT a.is_b AND b.is_b
        GROUP BY a.pair_id, a.higher_is_better
        HAVING count(*) >= (thresholds()).least_pairs
    ),

    costs AS (
        SELECT
            * EXCLUDE (both_values),
            [direction * if(is_ratio, ln(pair[4]), pair[4] / magnitude) FOR pair IN both_values] AS a,
            [direction * if(is_ratio, ln(pair[5]), pair[5] / magnitude) FOR pair IN both_values] AS b,
            both_values[1][4] AS first_a,
            both_values[1][5] AS first_b
        FROM paired
    ),

    searched AS MATERIALIZED (
        SELECT
            *,
            list_transform([1, 0, -1], LAMBDA sign: savage_shift(a, b, sign * t_critical(2 * pairs - 2))) AS shifts,
            -- Equal values count against whichever change is tested.
            greatest(savage_z(a, b, 1e-12), -savage_z(a, b, -1e-12), 0) AS z,
            list_var_samp(a) AS variance_a,
            list_var_samp(b) AS variance_b,
            -- The chance that some look misleads grows with the logarithm of their number.
            greatest(1, ln(pairs) - 3) AS more_looks
        FROM costs
    ),

    welch AS (
        SELECT
            *,
            list_avg(b) - list_avg(a) AS mean_shift,
            -- Anything smaller is rounding.
            variance_a + variance_b < 1e-24 AS is_constant,
            if(is_constant, (thresholds()).noise_when_constant, sqrt((variance_a + variance_b) / pairs)) AS error,
            (pairs - 1)
            * if(is_constant, 2, pow(variance_a + variance_b, 2) / (pow(variance_a, 2) + pow(variance_b, 2))) AS df
        FROM searched
    ),

    tested AS (
        SELECT
            *,
            error * t_critical(df) AS margin,
            least(1, (thresholds()).mean_looks * more_looks * t_tail(mean_shift / error, df)) AS mean_p,
            least(1, (thresholds()).rank_looks * more_looks * t_tail(z, 1e7)) AS rank_p
        FROM welch
    ),

    chosen AS (
        SELECT
            *,
            CASE
                WHEN is_constant THEN TRUE
                WHEN least(mean_p, rank_p) <= (thresholds()).significance_in_turns THEN mean_p < rank_p
                -- Ranks miss a change that makes only some runs slow. The mean then lies outside their interval.
                WHEN
                    mean_shift NOT BETWEEN shifts[1] AND shifts[3]
                    AND abs(mean_shift) > (thresholds()).telling_mean_shift * sqrt((variance_a + variance_b) / 2)
                    THEN TRUE
                -- Five pairs give the ranks no interval.
                ELSE isinf(shifts[3] - shifts[1])
            END AS uses_mean,
            if(uses_mean, [mean_shift - margin, mean_shift, mean_shift + margin], shifts) AS bounds,
            if(uses_mean, list_avg(a), list_median(a || [cost - shifts[2] FOR cost IN b])) AS cost_a
        FROM tested
    ),

    described AS (
        SELECT
            pair_id,
            pairs,
            is_ratio,
            is_constant,
            direction * magnitude * bounds[2] AS change,
            direction * magnitude * bounds[2 - direction] AS low,
            direction * magnitude * bounds[2 + direction] AS high,
            if(uses_mean, mean_p, rank_p) AS p_value,
            CASE
                WHEN is_constant THEN first_a
                WHEN is_ratio THEN exp(direction * cost_a)
                ELSE direction * magnitude * cost_a
            END AS value_a,
            CASE
                WHEN is_constant THEN first_b
                WHEN is_ratio THEN value_a * exp(change)
                ELSE value_a + change
            END AS value_b
        FROM chosen
    )

    SELECT
        numbered.* EXCLUDE (pair_id),
        if(described.pair_id IS NULL, NULL, described) AS turns
    FROM numbered
    LEFT JOIN described ON numbered.pair_id = described.pair_id;
