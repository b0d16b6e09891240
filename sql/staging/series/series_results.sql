-- Internal: one row a stored result, under the id of the series that it belongs to, given all that has landed since.
-- landed_series_id is the id that it was stored with, a hash of its fields.
CREATE VIEW series_results AS
SELECT
    stored_results.* REPLACE (coalesce(regrouped.series_id, stored_results.series_id) AS series_id),
    regrouped.variant,
    stored_results.series_id AS landed_series_id
FROM stored_results
LEFT JOIN regrouped_results AS regrouped
    ON stored_results.run_id = regrouped.run_id AND stored_results.series_id = regrouped.landed_series_id;
