-- Internal: one row a row of `history`. `place` names its suite, backend, host and device. Positions count the runs of
-- the place, not of the series, which gives the same order without sorting every result.
CREATE VIEW placed_history AS
SELECT
    runs.* EXCLUDE (tags),
    hex(run_order.place) AS place,
    run_order.run_position AS position,
    run_order.is_baseline AND failed.run_id IS NULL AS is_baseline,
    series_results.* EXCLUDE (run_id, tags)
FROM series_results
INNER JOIN runs ON series_results.run_id = runs.run_id
INNER JOIN run_order ON runs.run_id = run_order.run_id
LEFT JOIN result_circumstances AS failed
    ON runs.run_id = failed.run_id AND series_results.landed_series_id = failed.series_id AND failed.has_failed
WHERE NOT run_order.is_abandoned;
