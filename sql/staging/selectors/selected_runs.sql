-- One row a run on a selector's side: its ok runs at the newest commit matched, runs with no commit counting
-- as one commit. Runs of one job with different edits are never both there, and content that landed twice is there
-- once. Fails if no run is left.
--
-- case_terms: The selector's terms that pick among the run's results, by benchmark name, param or tag.
CREATE MACRO selected_runs(selector) AS TABLE
    WITH matched AS MATERIALIZED (
        FROM selector_commits(selector)
    ),

    at_newest AS (
        SELECT
            * EXCLUDE (is_at_newest, is_newer),
            max(landed_at) OVER (PARTITION BY invocation_id) AS invoked_at
        FROM matched
        WHERE status = 'ok' AND is_at_newest
    ),

    -- Of one job, only runs with the same edits are kept. A commit's name means the commit without edits, and any other
    -- selector what was measured last.
    same_code AS (
        SELECT * EXCLUDE (invoked_at)
        FROM at_newest
        QUALIFY edits_key(dirty, edits, invocation_id) = max_by(
                edits_key(dirty, edits, invocation_id),
                (names_a_commit(selector) AND NOT dirty, invoked_at, dirty, landed_at)
            ) OVER (PARTITION BY suite, backend, host, device, matrix)
    ),

    side AS (
        SELECT *
        FROM same_code
        QUALIFY row_number() OVER (
                PARTITION BY measurement_id(run_id, content_hash, input_part), suite, backend, host, device
                ORDER BY landed_at DESC
            ) = 1
    ),

    complaint AS (
        SELECT
            CASE
                WHEN count(*) = 0 THEN 'no run matches "' || selector || '"'
                WHEN NOT bool_or(status = 'ok')
                    THEN 'no ok run matches "' || selector || '", only '
                        || array_to_string(list(run_id || ' (' || status || ')')[:5], ', ')
            END AS message
        FROM matched
    )

    -- The outer join keeps one row when the side is empty, so that the error is raised.
    SELECT side.*
    FROM complaint
    LEFT JOIN side ON TRUE
    WHERE if(side.run_id IS NULL AND complaint.message IS NOT NULL, error(complaint.message), TRUE);
