-- One row a result on a selector's side, with the columns of `results`.
CREATE MACRO selected_results(selector) AS TABLE
    WITH side AS MATERIALIZED (
        FROM selected_runs(selector)
    )

    SELECT
        side.* EXCLUDE (tags, case_terms),
        map_concat(side.tags, series_results.tags) AS tags,
        series_results.* EXCLUDE (run_id, tags, landed_series_id)
    FROM series_results
    INNER JOIN side ON series_results.run_id = side.run_id
    WHERE meets_case_terms(side.case_terms, series_results.benchmark, series_results.params, series_results.tags)
    UNION ALL BY NAME
    -- No row. It makes a bad selector fail even when there is nothing to join its runs to.
    SELECT NULL AS run_id FROM side
    HAVING count(*) = 0;
