-- One row a run and series: a measured value with the fields of its run.
CREATE VIEW results AS
SELECT
    runs.* EXCLUDE (tags),
    map_concat(runs.tags, stored_results.tags) AS tags,
    stored_results.* EXCLUDE (run_id, tags)
FROM stored_results
INNER JOIN runs ON stored_results.run_id = runs.run_id;
