-- Internal: one row a result that belongs to another series than it landed in, or to one variant of several.
-- It reads every result, so warehouse/store/querying/regrouping.py keeps its rows until the next landing.
CREATE VIEW regrouped_results AS
WITH split AS MATERIALIZED (
    FROM split_results
),

measured AS NOT MATERIALIZED (
    SELECT
        stored_results.run_id,
        stored_results.series_id,
        split.variant,
        coalesce(split.split_id, stored_results.series_id) AS split_id
    FROM stored_results
    LEFT JOIN split ON stored_results.run_id = split.run_id AND stored_results.series_id = split.series_id
)

SELECT
    measured.run_id,
    measured.series_id AS landed_series_id,
    coalesce(continued.first_id, measured.split_id) AS series_id,
    measured.variant
FROM measured
LEFT JOIN continued_series('measured') AS continued ON measured.split_id = continued.split_id
WHERE continued.first_id IS NOT NULL OR measured.variant IS NOT NULL;
