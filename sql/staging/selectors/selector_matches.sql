-- Internal: one row a run that a selector matches, whatever its status and commit. Fails if it has two meanings.
-- case_terms are the terms that only the run's results can meet, by their benchmark name, params or tags.
CREATE MACRO selector_matches(selector) AS TABLE
    WITH first_word AS MATERIALIZED (
        FROM word_matches(regexp_extract(selector, '^([^=]*?)(,\s*[^,=]+=|$)', 1))
    ),

    answers AS MATERIALIZED (
        SELECT * REPLACE (if(term.key = '', run_id IN (SELECT first_word.run_id FROM first_word), is_met) AS is_met)
        FROM term_answers(selector)
    ),

    -- A param may be named like a column or tag of the run. Those win if any run has the value there.
    refused AS (
        SELECT run_id
        FROM answers
        WHERE
            NOT is_met AND NOT is_label
            AND (term.key = '' OR term IN (
                SELECT met.term FROM answers AS met
                WHERE met.is_met
            ))
    ),

    candidates AS MATERIALIZED (
        SELECT
            run_id,
            suite,
            backend,
            status,
            is_label,
            coalesce(list(term) FILTER (WHERE is_met IS NOT TRUE AND NOT is_label), []) AS case_terms
        FROM answers
        ANTI JOIN refused USING (run_id)  -- noqa: ST07
        GROUP BY run_id, suite, backend, status, is_label
    ),

    by_results AS MATERIALIZED (
        SELECT DISTINCT
            candidates.run_id,
            (candidates.suite, candidates.backend, list_sort(candidates.case_terms)) AS kind
        FROM stored_results
        INNER JOIN candidates ON stored_results.run_id = candidates.run_id
        WHERE
            contains(selector, '=')
            AND len(candidates.case_terms) > 0
            AND meets_case_terms(
                candidates.case_terms, stored_results.benchmark, stored_results.params, stored_results.tags
            )
    ),

    matches AS MATERIALIZED (
        SELECT *
        FROM candidates
        WHERE
            len(case_terms) = 0
            OR run_id IN (SELECT by_results.run_id FROM by_results)
            -- A failed run may lack the results that would match, so it goes with the other runs of its backend.
            OR (status != 'ok' AND (suite, backend, list_sort(case_terms)) IN (SELECT kind FROM by_results))
    ),

    meanings AS (
        SELECT meaning FROM first_word
        UNION
        SELECT if(is_label, 'a label', 'KEY=VALUE terms') AS meaning
        FROM matches
        WHERE is_label OR NOT EXISTS (FROM first_word)
    ),

    abbreviated AS (
        SELECT DISTINCT
            term,
            if(term.key = 'run_id', 'run ' || run_id, 'commit ' || commit_sha) AS meaning
        FROM answers
        WHERE
            is_met AND run_id IN (SELECT matches.run_id FROM matches)
            AND (
                term.key = 'run_id'
                OR (term.key IN ('commit', 'commit_sha', 'ref') AND is_same_commit(commit_sha, term.value))
            )
    ),

    readings AS (
        SELECT
            NULL AS term,
            meaning
        FROM meanings
        UNION ALL
        SELECT *
        FROM abbreviated
        -- One commit may be stored both in full and abbreviated.
        QUALIFY NOT starts_with(lead(meaning, 1, '') OVER (PARTITION BY term ORDER BY meaning), meaning)
    ),

    ambiguities AS (
        SELECT
            '"' || selector || '" could mean ' || array_to_string(list(meaning ORDER BY meaning)[:10], ' or ')
                AS message
        FROM readings
        GROUP BY term
        HAVING count(*) > 1
    ),

    clarity AS (
        SELECT if(count(*) > 0, error(min(message)), TRUE) AS is_clear
        FROM ambiguities
    )

    SELECT
        run_id,
        case_terms
    FROM matches
    WHERE (FROM clarity);
