-- Internal: one row a row of `history` in the listed series. Positions count the runs of the place, not of the series,
-- which gives the same order without sorting every result.
CREATE MACRO dashboard_history(series_ids) AS TABLE
    SELECT
        runs.* EXCLUDE (tags),
        stored_results.* EXCLUDE (run_id, tags)
    FROM stored_results
    INNER JOIN dashboard_runs AS runs ON stored_results.run_id = runs.run_id
    WHERE runs.status = 'ok' AND stored_results.series_id IN (SELECT unnest(cast(series_ids AS varchar[])));
