-- Internal: one row a thing of one `kind` that can be a side of a comparison within a suite: a commit, a run, a host,
-- a backend or a setting. Settings are the values of params that differ between a benchmark's series.
CREATE MACRO dashboard_choices(kind) AS TABLE
    WITH measured AS (
        SELECT
            dashboard_runs.*,
            commits.subject
        FROM dashboard_runs
        LEFT JOIN commits ON dashboard_runs.commit_sha = commits.commit_sha
        WHERE NOT dashboard_runs.is_profile_pass
    ),

    named AS (
        SELECT
            suite,
            CASE kind
                WHEN 'commit' THEN commit_sha
                WHEN 'run' THEN run_id
                WHEN 'host' THEN host
                WHEN 'backend' THEN backend
            END AS name,
            max(CASE kind WHEN 'commit' THEN subject WHEN 'run' THEN concat_ws(' ', backend, label) END) AS about,
            max(if(kind = 'commit', coalesce(commit_time, started_at), started_at)) AS happened_at
        FROM measured
        WHERE name IS NOT NULL
        GROUP BY ALL
    ),

    newest_series AS (
        SELECT DISTINCT ON (series_id)
            suite,
            benchmark,
            params
        FROM results
        WHERE kind = 'setting' AND status = 'ok' AND is_primary
    ),

    settings AS (
        SELECT DISTINCT
            suite,
            param.key,
            param.value
        FROM (SELECT *, unnest(map_entries(params)) AS param FROM newest_series) AS each_param  -- noqa: LT09
        QUALIFY count(DISTINCT param.value) OVER (PARTITION BY suite, param.key) > 1
    ),

    choices AS (
        SELECT
            *,
            if(kind = 'run', name, selector_term(kind, name) || ',' || selector_term('suite', suite)) AS selector
        FROM named
        UNION ALL BY NAME
        SELECT
            suite,
            key || '=' || value AS name,
            selector_term(key, value) || ',' || selector_term('suite', suite) AS selector
        FROM settings
    )

    SELECT *
    FROM choices
    ORDER BY
        suite ASC,
        happened_at DESC,
        split_part(name, '=', 1) ASC,
        try_cast(split_part(name, '=', 2) AS double) ASC,
        name ASC;
