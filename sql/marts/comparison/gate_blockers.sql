-- Internal: one row a primary metric that looks worse by at least pct percent.
-- `deltas` names a table or CTE with rows of ab_delta.
--
-- standing: 'regression' if it is slower, 'unproven' if the evidence is too thin to pass it, and else 'noise'.
CREATE MACRO gate_blockers(deltas, pct) AS TABLE
    WITH judged AS (
        SELECT
            *,
            -- Rounding must not excuse a change of exactly pct.
            coalesce(abs(delta_pct) + 1e-9, cast('infinity' AS double)) AS size_pct,
            if(higher_is_better, value_b < value_a, value_b > value_a) AS is_worse,
            bool_or(verdict != 'unsure' AND NOT (is_worse AND size_pct >= pct)) OVER () AS is_any_cleared
        FROM query_table(deltas)
        WHERE is_primary AND runs_a > 0 AND runs_b > 0
    )

    SELECT
        benchmark,
        params,
        delta_pct,
        CASE
            WHEN verdict = 'slower' THEN 'regression'
            -- Among many benchmarks some look worse by chance. That is no excuse when they all do,
            -- except at a threshold of zero, which half of all unchanged ones reach.
            WHEN NOT is_any_cleared AND pct > 0 THEN 'unproven'
            WHEN noise_source = 'samples' AND p_value <= (thresholds()).significance THEN 'unproven'
            WHEN verdict = 'same' THEN 'noise'
            WHEN noise_source IS NULL OR noise_source = 'samples' OR ci_low * ci_high <= 0 THEN 'unproven'
            -- One in twenty unchanged benchmarks is outside its noise by chance, but only just outside.
            WHEN least(abs(ci_low), abs(ci_high)) < (thresholds()).large_change_pct THEN 'noise'
            ELSE 'unproven'
        END AS standing
    FROM judged
    WHERE is_worse AND size_pct >= pct
    ORDER BY size_pct DESC;
