-- Internal: one row a run and way in which it is not whole. `check` reports them.
CREATE VIEW broken_runs AS
WITH counted AS (
    SELECT
        run_id,
        count(*) AS primary_results
    FROM stored_results
    WHERE is_primary
    GROUP BY run_id
)

SELECT
    run_id,
    'runs that are there twice' AS problem
FROM stored_runs
GROUP BY run_id
HAVING count(*) > 1
UNION
SELECT
    stored_runs.run_id,
    'runs without the results that they landed with' AS problem
FROM stored_runs
LEFT JOIN counted ON stored_runs.run_id = counted.run_id
WHERE stored_runs.result_count != coalesce(counted.primary_results, 0);
