-- Internal: one row, with what the profiled benchmarks did. Changes are of time, whichever way a metric points.
-- `slowdown` and `speedup` are the least of each verdict, and `leaning` is the way of all that are not the same.
-- `time_ratio` is B's time over A's, if all that the profiles ran has changed one way.
-- The tables or CTEs that are named have the rows of ab_sides, explaining_runs and ab_delta.
CREATE MACRO change_to_explain(side_runs, profile_runs, deltas) AS TABLE
    WITH covered AS (
        SELECT any_value(profiled_benchmark) AS only_benchmark FROM query_table(profile_runs)
    ),

    paired_series AS (
        SELECT
            delta.benchmark,
            if(delta.higher_is_better, -1, 1) AS way,
            pow(nullif(delta.value_b, 0) / nullif(delta.value_a, 0), way) - 1 AS change,
            if(measures_time(delta.unit), delta.verdict, NULL) AS time_verdict
        FROM query_table(deltas) AS delta
        CROSS JOIN covered
        WHERE delta.runs_a > 0 AND delta.runs_b > 0 AND coalesce(delta.benchmark = covered.only_benchmark, TRUE)
        QUALIFY delta.is_primary OR NOT bool_or(delta.is_primary) OVER ()
    ),

    -- The comparison may be of fewer benchmarks than the profiles ran.
    ran AS (
        SELECT if(any_value(covered.only_benchmark) IS NULL, count(DISTINCT result.benchmark), 1) AS benchmarks
        FROM results AS result
        CROSS JOIN covered
        WHERE result.run_id IN (SELECT run.run_id FROM query_table(side_runs) AS run)
    )

    SELECT
        count(*) AS paired,
        min(abs(change)) FILTER (WHERE time_verdict = 'slower') AS slowdown,
        min(abs(change)) FILTER (WHERE time_verdict = 'faster') AS speedup,
        sign(sum(change) FILTER (WHERE time_verdict != 'same')) AS leaning,
        if(
            paired IN (countif(time_verdict = 'slower'), countif(time_verdict = 'faster'))
            AND count(DISTINCT benchmark) = (SELECT ran.benchmarks FROM ran),
            geomean(if(change > -1, 1 + change, NULL)),
            NULL
        ) AS time_ratio
    FROM paired_series;
