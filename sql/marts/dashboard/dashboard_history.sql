-- Internal: one row a row of `history` in the listed series. Positions count the runs of the place, not of the series,
-- which gives the same order without sorting every result.
CREATE MACRO dashboard_history(series_ids) AS TABLE
    SELECT
        runs.* EXCLUDE (tags) REPLACE (runs.is_baseline AND failed.run_id IS NULL AS is_baseline),
        series_results.* EXCLUDE (run_id, tags)
    FROM series_results
    INNER JOIN dashboard_runs AS runs ON series_results.run_id = runs.run_id
    LEFT JOIN result_circumstances AS failed
        ON runs.run_id = failed.run_id AND series_results.landed_series_id = failed.series_id AND failed.has_failed
    WHERE
        runs.status = 'ok' AND NOT runs.is_abandoned
        AND series_results.series_id IN (SELECT unnest(cast(series_ids AS varchar[])));
