-- Internal: one row a profiled run that bears on a comparison, with its side. `profiled_benchmark` is the one
-- benchmark that a profile pass ran. If both sides have such passes, only those of the most changed benchmark count.
-- `side_runs` and `deltas` name tables or CTEs with the rows of ab_sides and ab_delta.
CREATE MACRO explaining_runs(side_runs, deltas) AS TABLE
    WITH with_profiles AS (
        SELECT
            side,
            run_id,
            run_tags['profiled_benchmark'] AS profiled_benchmark
        FROM query_table(side_runs)
        WHERE has_ops
    ),

    on_both_sides AS (
        SELECT profiled_benchmark AS benchmark
        FROM with_profiles
        WHERE profiled_benchmark IS NOT NULL
        GROUP BY profiled_benchmark
        HAVING count(DISTINCT side) = 2
    ),

    most_changed AS (
        SELECT arg_max(delta.benchmark, (delta.verdict = 'slower', abs(delta.delta_pct))) AS benchmark
        FROM query_table(deltas) AS delta
        SEMI JOIN on_both_sides ON delta.benchmark = on_both_sides.benchmark
    )

    SELECT with_profiles.*
    FROM with_profiles
    CROSS JOIN most_changed
    WHERE
        with_profiles.profiled_benchmark IS NOT DISTINCT FROM most_changed.benchmark
        OR NOT EXISTS (FROM query_table(deltas));
