-- Internal: one row a primary metric that keeps a comparison from passing at a threshold of pct percent.
-- `deltas` names a table or CTE with rows of ab_delta.
--
-- is_regression: True if it is slower by at least pct. False if it looks that much worse and the evidence is too
--     thin for a verdict.
CREATE MACRO gate_blockers(deltas, pct) AS TABLE
    WITH worse AS (
        SELECT
            *,
            -- Rounding must not excuse a change of exactly pct.
            coalesce(abs(delta_pct) + 1e-9, cast('infinity' AS double)) AS size_pct
        FROM query_table(deltas)
        WHERE is_primary AND if(higher_is_better, value_b < value_a, value_b > value_a)
    )

    SELECT
        benchmark,
        params,
        delta_pct,
        verdict = 'slower' AS is_regression
    FROM worse
    WHERE
        size_pct >= pct
        AND CASE
            WHEN verdict != 'unsure' THEN verdict = 'slower'
            WHEN noise_source IS NULL OR noise_source = 'samples' OR p_value > 0.05 THEN TRUE
            -- One in twenty unchanged benchmarks is outside its noise by chance, but only just outside.
            ELSE coalesce(least(abs(ci_low), abs(ci_high)) >= (thresholds()).large_change_pct, TRUE)
        END
    ORDER BY is_regression DESC, size_pct DESC;
