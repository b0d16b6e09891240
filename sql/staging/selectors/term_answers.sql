-- Internal: one row a run and term of a selector. is_met says whether the run has the term as a column, a matrix
-- value or a tag, and is NULL if the run has no such key.
CREATE MACRO term_answers(selector) AS TABLE
    WITH terms AS (
        SELECT
            term,
            term.key AS term_key,
            term.value AS wanted
        FROM unnest(selector_terms(selector)) AS split (term)
    )

    SELECT
        run_id,
        suite,
        backend,
        status,
        commit_sha,
        term,
        -- A label may itself look like KEY=VALUE.
        contains(selector, '=') AND coalesce(label = selector, FALSE) AS is_label,
        -- Testing the selector first spares a bare word the reading of every column.
        contains(selector, '=') AND list_bool_or([
            CASE
                WHEN term_key = 'run_id' THEN wanted != '' AND starts_with(run_id, wanted)
                WHEN term_key IN ('commit', 'commit_sha') THEN coalesce(is_same_commit(commit_sha, wanted), FALSE)
                WHEN term_key = 'ref' THEN coalesce(is_same_commit(commit_sha, wanted) OR branch = wanted, FALSE)
                WHEN term_key = 'started_at' THEN started_at = try_cast(wanted AS timestamptz)
                WHEN term_key = 'landed_at' THEN landed_at = try_cast(wanted AS timestamptz)
                WHEN term_key = 'commit_time' THEN commit_time = try_cast(wanted AS timestamptz)
                WHEN term_key = 'dirty' THEN dirty = try_cast(wanted AS boolean)
                WHEN term_key = 'formats' THEN list_contains(formats, wanted)
                -- A backend's profile passes go with it.
                WHEN term_key = 'backend' THEN backend IN (wanted, wanted || ':profile')
                ELSE wanted = CASE term_key
                        WHEN 'invocation_id' THEN invocation_id
                        WHEN 'input_id' THEN input_id
                        WHEN 'suite' THEN suite
                        WHEN 'implementation' THEN implementation
                        WHEN 'host' THEN host
                        WHEN 'device' THEN device
                        WHEN 'status' THEN status
                        WHEN 'trigger' THEN runs.trigger
                        WHEN 'label' THEN concat(label)
                        WHEN 'branch' THEN concat(branch)
                        WHEN 'baseline_branch' THEN concat(baseline_branch)
                        WHEN 'device_id' THEN concat(device_id)
                        WHEN 'flow_run_id' THEN concat(flow_run_id)
                        WHEN 'source' THEN concat(source)
                        WHEN 'content_hash' THEN concat(content_hash)
                        WHEN 'edits' THEN concat(edits)
                        WHEN 'error' THEN concat(error)
                        WHEN 'failed_command' THEN concat(failed_command)
                        WHEN 'commit_depth' THEN concat(commit_depth)
                        WHEN 'duration_s' THEN concat(duration_s)
                        WHEN 'exit_code' THEN concat(exit_code)
                        WHEN 'input_part' THEN concat(input_part)
                        WHEN 'result_count' THEN concat(result_count)
                        WHEN 'op_count' THEN concat(op_count)
                        WHEN 'skipped_count' THEN concat(skipped_count)
                    END
            END,
            coalesce(matrix[term_key], tags[term_key]) = wanted
        ]) AS is_met
    FROM runs
    CROSS JOIN terms;
