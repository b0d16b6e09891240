-- Internal: one row a pair of series with accepted slowdowns in code that side b has and side a lacks, and their sum.
-- `deltas` names a table or CTE with rows of ab_delta. Code is a commit, which its descendants have too. Uncommitted
-- changes, and runs without a commit, are code that nothing descends from.
CREATE MACRO gate_waivers(deltas) AS TABLE
    WITH RECURSIVE run_code AS MATERIALIZED (
        SELECT
            run_id,
            coalesce(full_sha, commit_sha, run_id) AS sha,
            sha || edits_key(dirty, edits, invocation_id) AS code
        FROM run_commits
    ),

    accepted AS MATERIALIZED (
        SELECT
            acceptances.series_id,
            acceptances.is_rise,
            run_code.code,
            arg_max(acceptances.up_to_pct, acceptances.decided_at) AS up_to_pct
        FROM acceptances
        INNER JOIN run_code ON acceptances.run_id = run_code.run_id
        GROUP BY acceptances.series_id, acceptances.is_rise, run_code.code
        HAVING arg_max(acceptances.is_accepted, acceptances.decided_at)
    ),

    children AS MATERIALIZED (
        SELECT
            commit_sha AS child,
            unnest(parents) AS parent
        FROM commits
    ),

    descent AS (
        SELECT
            code,
            code AS heir
        FROM accepted
        UNION
        SELECT
            descent.code,
            children.child AS heir
        FROM descent
        INNER JOIN children ON descent.heir = children.parent
    ),

    run_names AS (
        SELECT
            run_id,
            unnest([sha, code]) AS name
        FROM run_code
    ),

    holders AS MATERIALIZED (
        SELECT DISTINCT
            descent.code,
            run_names.run_id
        FROM descent
        INNER JOIN run_names ON descent.heir = run_names.name
    )

    SELECT
        delta.series_id_a,
        delta.series_id_b,
        sum(accepted.up_to_pct) AS waived_pct
    FROM query_table(deltas) AS delta
    INNER JOIN accepted ON delta.series_id_b = accepted.series_id AND delta.higher_is_better != accepted.is_rise
    INNER JOIN holders AS in_b ON accepted.code = in_b.code AND delta.run_ids_b[1] = in_b.run_id
    LEFT JOIN holders AS in_a ON accepted.code = in_a.code AND delta.run_ids_a[1] = in_a.run_id
    WHERE in_a.run_id IS NULL
    GROUP BY delta.series_id_a, delta.series_id_b;
