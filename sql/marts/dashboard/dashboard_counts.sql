-- Internal: one row that counts the runs, and the steps in primary metrics. `step_rows` names a table with rows of
-- dashboard_steps.
CREATE MACRO dashboard_counts(step_rows) AS TABLE
    WITH of_steps AS (
        SELECT
            count(*) FILTER (WHERE verdict = 'slower' AND NOT is_accepted AND NOT is_undone) AS slower,
            count(*) FILTER (WHERE verdict = 'faster' AND NOT is_accepted AND NOT is_undone) AS faster,
            count(*) FILTER (WHERE is_accepted) AS accepted,
            count(*) FILTER (WHERE is_undone AND NOT is_accepted) AS undone
        FROM query_table(step_rows)
        WHERE is_primary
    ),

    of_runs AS (
        SELECT
            count(*) AS runs,
            count(DISTINCT suite) AS suites,
            count(*) FILTER (WHERE status != 'ok') AS failed
        FROM runs
    ),

    of_failures AS (
        SELECT count(*) AS still_failing
        FROM dashboard_failures
        WHERE NOT has_recovered
    )

    SELECT *
    FROM of_steps
    CROSS JOIN of_runs
    CROSS JOIN of_failures;
