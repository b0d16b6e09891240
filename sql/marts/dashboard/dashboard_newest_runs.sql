-- Internal: one row a run of a suite that is the newest ok run of some primary series. `speedup` uses no others, and is
-- much quicker when it is told so.
CREATE MACRO dashboard_newest_runs(of_suite) AS TABLE
    WITH newest AS (
        SELECT arg_max(run_id, (started_at, landed_at, input_part)) AS run_id
        FROM results
        WHERE suite = of_suite AND status = 'ok' AND is_primary
        GROUP BY series_id
    )

    SELECT DISTINCT run_id
    FROM newest
    ORDER BY run_id;
