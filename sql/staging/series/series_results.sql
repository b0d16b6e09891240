-- Internal: one row a stored result, under the id of the series that it belongs to, given all that has landed since.
-- landed_series_id is the id that it was stored with, a hash of its fields.
CREATE VIEW series_results AS
WITH split AS MATERIALIZED (
    FROM split_results
),

measured AS NOT MATERIALIZED (
    SELECT
        stored_results.*,
        split.variant,
        coalesce(split.split_id, stored_results.series_id) AS split_id
    FROM stored_results
    LEFT JOIN split ON stored_results.run_id = split.run_id AND stored_results.series_id = split.series_id
)

SELECT
    measured.* EXCLUDE (split_id) REPLACE (coalesce(continued.first_id, measured.split_id) AS series_id),
    measured.series_id AS landed_series_id
FROM measured
LEFT JOIN continued_series('measured') AS continued ON measured.split_id = continued.split_id;
