-- Internal: one row a point of a backend's matrix that has run whole, with the `names` of its benchmarks.
-- They are those that all its whole runs in the newest flow had, and so both sides of a comparison.
CREATE MACRO known_benchmarks(of_suite, of_backend) AS TABLE
    WITH whole AS (
        SELECT
            run_id,
            invocation_id,
            matrix
        FROM runs
        WHERE
            suite = of_suite AND backend = of_backend AND status = 'ok' AND flow_run_id IS NOT NULL
            AND NOT map_contains(tags, 'partial')
        QUALIFY invocation_id = arg_max(invocation_id, landed_at) OVER (PARTITION BY matrix)
    ),

    by_run AS (
        SELECT
            whole.matrix,
            coalesce(list(DISTINCT result.benchmark) FILTER (WHERE result.benchmark IS NOT NULL), []) AS names
        FROM whole
        LEFT JOIN results AS result ON whole.run_id = result.run_id
        GROUP BY whole.matrix, whole.run_id
    )

    SELECT
        matrix,
        list_reduce(list(by_run.names), LAMBDA one, other: list_intersect(one, other)) AS names  -- noqa: PRS
    FROM by_run
    GROUP BY matrix;
