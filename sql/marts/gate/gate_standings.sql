-- Internal: one row a row of gate_limits, with how it stands at the gate, worst first.
--
-- worse_pct, worst_pct: The change and the far end of its interval, turned so that above zero is worse.
-- standing: 'regression' if it is slower by its limit. 'cleared' if that much is excluded, and 'waived' if it takes an
--     acceptance. 'tolerated' if many pairs could not exclude it, but it neither looks nor can be much slower.
--     'shifted' if the whole run moved, 'ungated' if it has no limit, and else 'unproven'.
-- is_settled: Whether a gate needs no further runs of it.
-- is_known: The same where there is no gate: the change is real, or is excluded in both directions.
CREATE MACRO gate_standings(limit_rows) AS TABLE
    WITH turned AS (
        SELECT
            *,
            thresholds() AS limits,
            if(higher_is_better, -1, 1) * sign(value_a) AS toward_worse,
            CASE
                WHEN value_a != 0 THEN toward_worse * delta_pct
                WHEN value_b = 0 THEN 0
                ELSE if(higher_is_better, -1, 1) * sign(value_b) * cast('infinity' AS double)
            END AS worse_pct,
            if(value_a = 0, worse_pct, greatest(toward_worse * ci_low, toward_worse * ci_high)) AS worst_pct,
            if(value_a = 0, worse_pct, least(toward_worse * ci_low, toward_worse * ci_high)) AS best_pct,
            -- No number of runs can exclude a slowdown of nothing.
            if(gate_pct = 0, (thresholds()).negligible_pct, gate_pct) AS sought_pct
        FROM query_table(limit_rows)
    ),

    judged AS (
        SELECT
            *,
            excludes(worse_pct - waived_pct, worst_pct - waived_pct, sought_pct) AS is_excluded,
            CASE
                WHEN gate_pct IS NULL THEN 'ungated'
                WHEN isinf(waived_pct) THEN 'waived'
                -- Rounding must not excuse a change of exactly the limit.
                WHEN verdict = 'slower' AND worse_pct + 1e-9 >= gate_pct + waived_pct THEN 'regression'
                WHEN run_shift_pct IS NOT NULL THEN 'shifted'
                WHEN is_excluded THEN if(waived_pct > 0 AND worse_pct >= gate_pct, 'waived', 'cleared')
                WHEN
                    pairs >= limits.pairs_to_tolerate AND worse_pct < sought_pct + waived_pct
                    AND worst_pct < sought_pct + waived_pct + limits.tolerated_pct
                    THEN 'tolerated'
                ELSE 'unproven'
            END AS standing,
            -- It has to stay real when the benchmarks of further jobs join the comparison.
            verdict IN ('slower', 'faster') AND pairs >= limits.pairs_to_settle
            AND q_value <= limits.significance_in_turns AS is_surely_real
        FROM turned
    )

    SELECT
        * EXCLUDE (limits, toward_worse, best_pct, sought_pct, is_excluded, is_surely_real),
        coalesce(
            standing IN ('ungated', 'cleared', 'waived') OR (
                standing = 'regression' AND is_surely_real
                AND (isinf(worse_pct) OR likely_bound(worse_pct, best_pct) >= gate_pct + waived_pct)
            ),
            FALSE
        ) AS is_settled,
        coalesce(
            standing = 'ungated' OR is_surely_real
            OR (excludes(worse_pct, worst_pct, sought_pct) AND excludes(-worse_pct, -best_pct, sought_pct)),
            FALSE
        ) AS is_known
    FROM judged
    ORDER BY worse_pct DESC, benchmark ASC;
