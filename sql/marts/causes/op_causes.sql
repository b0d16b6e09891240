-- Internal: one row a row of op_changes, with is_cause. This is the one rule for naming an op.
-- The change to explain is that of the benchmarks that are slower or faster. Without such a verdict it is the change
-- in the ops' own time beyond noise, unless the benchmarks are all the same, or lean the other way.
-- A group that `may_explain` it is a cause if its op, over all shapes, has moved by `least_usec`.
-- `change_rows` and `wanted` name tables or CTEs with the rows of op_changes and of change_to_explain.
CREATE MACRO op_causes(change_rows, wanted) AS TABLE
    WITH summed AS (
        SELECT
            *,
            sign(own_usec) AS direction,
            sum(time_a) OVER same_category AS category_time_a,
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
                    summed.direction = sign(summed.category_own_usec)
                    AND (verdicts.paired = 0 OR summed.direction = verdicts.leaning)
                    THEN abs(summed.category_own_usec)
            END AS wanted_usec,
            least_cause(wanted_usec, profile_usec) AS least_of_change,
            -- With benchmarks on both sides of zero, the ops behind the ones may cancel those behind the others.
            verdicts.slowdown + verdicts.speedup IS NOT NULL AS is_mixed
        FROM summed
        CROSS JOIN query_table(wanted) AS verdicts
    )

    SELECT
        category,
        op,
        dims,
        dtypes,
        layer_path,
        time_a,
        time_b,
        own_usec,
        typical_usec_a,
        typical_usec_b,
        common_pct,
        greatest(same_way_usec, wanted_usec) AS change_usec,
        least_cause(change_usec, profile_usec) AS least_usec,
        wanted_usec IS NOT NULL
        AND direction * (time_b - time_a) > 0
        AND (is_mixed OR direction * category_own_usec >= least_of_change) AS may_explain,
        may_explain AND direction * op_own_usec >= least_usec AS is_cause,
        if(is_cause, own_usec, NULL) AS cause_usec,
        100 * abs(cause_usec) / change_usec AS cause_pct
    FROM sized;
