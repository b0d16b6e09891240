-- One row a run on a selector's side: its ok runs at the newest commit matched, runs with no commit counting
-- as one commit. Content that landed twice is there once. Fails if no run is left.
CREATE MACRO selected_runs(selector) AS TABLE
    WITH matched AS (
        SELECT
            runs.*,
            matches.case_terms
        FROM runs
        INNER JOIN selector_matches(selector) AS matches ON runs.run_id = matches.run_id
    ),

    usable AS (
        SELECT
            *,
            if(bool_and(commit_depth IS NOT NULL) OVER (), commit_depth, 0) AS depth_order
        FROM matched
        WHERE status = 'ok'
    ),

    at_newest_commit AS (
        SELECT * EXCLUDE (depth_order)
        FROM usable
        QUALIFY commit_sha IS NOT DISTINCT FROM first_value(commit_sha) OVER (
                ORDER BY depth_order DESC, coalesce(commit_time, started_at) DESC, landed_at DESC, input_part DESC
            )
    ),

    side AS (
        SELECT *
        FROM at_newest_commit
        QUALIFY row_number() OVER (
                PARTITION BY coalesce(content_hash, run_id), input_part, suite, backend, host, device
                ORDER BY landed_at DESC
            ) = 1
    ),

    recent AS (
        SELECT
            concat_ws(' ', run_id, 'suite=' || suite, 'backend=' || backend, 'label=' || label, status) AS description,
            landed_at
        FROM runs
        ORDER BY landed_at DESC
        LIMIT 5
    ),

    complaint AS (
        SELECT
            CASE
                WHEN count(*) > 0
                    THEN
                        '"' || selector || '" matches no ok run, only '
                        || array_to_string(list(run_id || ' (' || status || ')')[:5], ', ')
                        || chr(10) || '  `benchhouse log RUN` shows what went wrong.'
                ELSE
                    'no run matches "' || selector || '"' || chr(10) || coalesce(
                        (
                            SELECT
                                '  The newest runs are:' || chr(10) || '    '
                                || string_agg(recent.description, chr(10) || '    ' ORDER BY recent.landed_at DESC)
                            FROM recent
                        ),
                        '  The warehouse is empty: land runs with `benchhouse run` or `benchhouse ingest`.'
                    )
            END AS message,
            count(*) FILTER (WHERE status = 'ok') AS ok_runs
        FROM matched
    )

    -- The outer join keeps one row when the side is empty, so that the error is raised.
    SELECT side.*
    FROM complaint
    LEFT JOIN side ON TRUE
    WHERE if(side.run_id IS NULL AND complaint.ok_runs = 0, error(complaint.message), TRUE);
