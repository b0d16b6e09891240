-- One row a run that a selector matches, whatever its status and commit.
-- case_terms are the terms that the run's own fields do not settle: params and tags of its results.
CREATE MACRO selector_matches(selector) AS TABLE
    WITH terms AS (
        SELECT unnest(selector_terms(selector), recursive := TRUE)
    ),

    first_word AS (
        SELECT *
        FROM word_matches(if(selector_terms(selector)[1].key = '', selector_terms(selector)[1].value, ''))
    ),

    fields AS (
        SELECT
            runs.run_id,
            terms.key,
            terms.value,
            CASE terms.key
                WHEN '' THEN runs.run_id IN (SELECT run_id FROM first_word)
                WHEN 'run_id' THEN terms.value != '' AND starts_with(runs.run_id, terms.value)
                WHEN 'commit' THEN is_same_commit(runs.commit_sha, terms.value)
                WHEN 'commit_sha' THEN is_same_commit(runs.commit_sha, terms.value)
                WHEN 'ref' THEN is_same_commit(runs.commit_sha, terms.value) OR runs.branch = terms.value
                WHEN 'started_at' THEN runs.started_at = try_cast(terms.value AS timestamptz)
                WHEN 'commit_time' THEN runs.commit_time = try_cast(terms.value AS timestamptz)
                ELSE
                    coalesce(
                        CASE terms.key
                            WHEN 'invocation_id' THEN runs.invocation_id
                            WHEN 'flow_run_id' THEN runs.flow_run_id
                            WHEN 'trigger' THEN runs.trigger
                            WHEN 'suite' THEN runs.suite
                            WHEN 'backend' THEN runs.backend
                            WHEN 'implementation' THEN runs.implementation
                            WHEN 'label' THEN runs.label
                            WHEN 'status' THEN runs.status
                            WHEN 'commit_depth' THEN cast(runs.commit_depth AS varchar)
                            WHEN 'branch' THEN runs.branch
                            WHEN 'dirty' THEN cast(runs.dirty AS varchar)
                            WHEN 'host' THEN runs.host
                            WHEN 'device' THEN runs.device
                            WHEN 'device_id' THEN runs.device_id
                            WHEN 'source' THEN runs.source
                            WHEN 'input_id' THEN runs.input_id
                            WHEN 'content_hash' THEN runs.content_hash
                        END = terms.value,
                        FALSE
                    )
                    OR runs.matrix[terms.key] = terms.value
                    OR runs.tags[terms.key] = terms.value
            END AS is_met
        FROM runs
        CROSS JOIN terms
    ),

    candidates AS (
        SELECT
            run_id,
            coalesce(list(struct_pack(key, value)) FILTER (WHERE is_met IS NOT TRUE), []) AS case_terms
        FROM fields
        GROUP BY run_id
        HAVING bool_and(is_met IS TRUE OR key NOT IN ('', 'run_id', 'ref', 'commit_sha', 'suite', 'invocation_id'))
    ),

    by_terms AS (
        SELECT *
        FROM candidates
        WHERE len(case_terms) = 0
        UNION ALL
        SELECT DISTINCT candidates.*
        FROM stored_results
        INNER JOIN candidates ON stored_results.run_id = candidates.run_id
        WHERE
            len(candidates.case_terms) > 0
            AND meets_case_terms(
                candidates.case_terms, stored_results.benchmark, stored_results.params, stored_results.tags
            )
    ),

    -- A label may itself look like KEY=VALUE.
    by_whole_label AS (
        SELECT
            run_id,
            cast([] AS STRUCT(key varchar, value varchar)[]) AS case_terms
        FROM runs
        WHERE contains(selector, '=') AND label = selector
    ),

    meanings AS (
        SELECT meaning FROM first_word
        UNION
        SELECT 'a label' AS meaning FROM by_whole_label
        UNION
        SELECT 'KEY=VALUE terms' AS meaning
        FROM by_terms
        WHERE
            selector_terms(selector)[1].key != ''
            AND run_id NOT IN (SELECT by_whole_label.run_id FROM by_whole_label)
    ),

    verdict AS (
        SELECT
            if(
                count(*) > 1,
                error(
                    '"' || selector || '" could mean ' || array_to_string(list(meaning ORDER BY meaning)[:10], ' or ')
                    || chr(10) || '  Write more of the run id, or label=LABEL, or run_id=ID.'
                ),
                TRUE
            ) AS is_clear
        FROM meanings
    ),

    matches AS (
        SELECT * FROM by_terms
        WHERE run_id NOT IN (SELECT by_whole_label.run_id FROM by_whole_label)
        UNION ALL
        SELECT * FROM by_whole_label
    )

    SELECT matches.*
    FROM matches
    CROSS JOIN verdict
    WHERE verdict.is_clear;
