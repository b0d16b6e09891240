-- One row a result on a selector's side, with the columns of `results`.
CREATE MACRO selected_results(selector) AS TABLE
    SELECT
        side.* EXCLUDE (tags, case_terms),
        map_concat(side.tags, stored_results.tags) AS tags,
        stored_results.* EXCLUDE (run_id, tags)
    FROM stored_results
    INNER JOIN selected_runs(selector) AS side ON stored_results.run_id = side.run_id
    WHERE meets_case_terms(side.case_terms, stored_results.benchmark, stored_results.params, stored_results.tags);
