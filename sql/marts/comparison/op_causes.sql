-- Internal: one row a row of op_changes, with is_cause. This is the one rule for naming an op.
-- The change to explain is that of the benchmarks that are slower or faster. Without such a verdict it is the change
-- in the ops' own typical time, unless the benchmarks are all the same, or lean the other way.
-- `change_rows` and `deltas` name tables or CTEs with the rows of op_changes and of ab_delta.
CREATE MACRO op_causes(change_rows, deltas) AS TABLE
    WITH benchmarks AS (
        SELECT
            -- As a change in time, whichever way the metric points.
            if(higher_is_better, value_a / nullif(value_b, 0), value_b / nullif(value_a, 0)) - 1 AS change,
            verdict
        FROM query_table(deltas)
        WHERE is_primary AND runs_a > 0 AND runs_b > 0
    ),

    verdicts AS (
        SELECT
            count(*) AS paired,
            min(abs(change)) FILTER (WHERE verdict = 'slower') AS slowdown,
            min(abs(change)) FILTER (WHERE verdict = 'faster') AS speedup,
            sign(sum(change) FILTER (WHERE verdict != 'same')) AS leaning
        FROM benchmarks
    ),

    summed AS (
        SELECT
            *,
            sign(own_usec) AS direction,
            sum(time_a) OVER same_category AS category_time_a,
            sum(time_b - time_a) OVER same_category AS net_usec,
            sum(own_usec) OVER same_category AS category_own_usec,
            sum(own_usec) OVER (PARTITION BY category, op) AS op_own_usec,
            sum(abs(own_usec)) OVER (PARTITION BY category, sign(own_usec)) AS same_way_usec
        FROM query_table(change_rows)
        WINDOW same_category AS (PARTITION BY category)
    ),

    sized AS (
        SELECT
            summed.*,
            -- The largest category stands for the profile, so that a trifle of a small one is no cause.
            max(summed.category_time_a) OVER () AS profile_usec,
            CASE
                WHEN coalesce(verdicts.slowdown, verdicts.speedup) IS NOT NULL
                    THEN profile_usec * if(summed.direction > 0, verdicts.slowdown, verdicts.speedup)
                WHEN
                    summed.direction = sign(summed.net_usec)
                    AND (verdicts.paired = 0 OR summed.direction = verdicts.leaning)
                    THEN abs(summed.net_usec)
            END AS wanted_usec,
            greatest(
                (op_thresholds()).least_share * wanted_usec, (op_thresholds()).least_of_profile * profile_usec
            ) AS least_usec,
            -- With benchmarks on both sides of zero, the ops behind the ones may cancel those behind the others.
            verdicts.slowdown + verdicts.speedup IS NOT NULL AS is_mixed
        FROM summed
        CROSS JOIN verdicts
    )

    SELECT
        category,
        op,
        dims,
        dtypes,
        typical_usec_a,
        typical_usec_b,
        common_pct,
        wanted_usec IS NOT NULL
        AND direction * (time_b - time_a) > 0
        AND direction * op_own_usec >= greatest(least_usec, (op_thresholds()).least_share * same_way_usec)
        AND (is_mixed OR direction * category_own_usec >= least_usec) AS is_cause,
        if(is_cause, own_usec, NULL) AS cause_usec,
        100 * abs(cause_usec) / greatest(same_way_usec, wanted_usec) AS cause_pct
    FROM sized;
