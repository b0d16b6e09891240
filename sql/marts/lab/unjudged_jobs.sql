-- Internal: one row a job on side b that has results, none of which has a partner on side a.
-- `deltas` and `side_runs` name tables with the rows of ab_delta and of ab_sides.
CREATE MACRO unjudged_jobs(deltas, side_runs) AS TABLE
    WITH paired AS (
        SELECT unnest(run_ids_b) AS run_id
        FROM query_table(deltas)
        WHERE runs_a > 0
    )

    SELECT
        runs.backend,
        runs.matrix
    FROM runs
    INNER JOIN query_table(side_runs) AS run ON runs.run_id = run.run_id
    WHERE run.side = 'b' AND runs.result_count > 0
    GROUP BY runs.backend, runs.matrix
    HAVING NOT bool_or(runs.run_id IN (SELECT paired.run_id FROM paired))
    ORDER BY runs.backend, runs.matrix;
