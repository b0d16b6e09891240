-- Internal: one row a measurement of dashboard_runs whose results differ in more params than their size: each
-- place's newest whole ones. `settings` are the params that vary.
CREATE MACRO dashboard_sweeps(how_many) AS TABLE
    WITH newest AS (
        SELECT *
        FROM (
            SELECT
                *,
                max(position) OVER (PARTITION BY selector) AS last_position
            FROM dashboard_runs
            WHERE side IS NULL AND result_count > 0 AND NOT map_contains(tags, 'partial')
        ) AS whole_runs
        -- Ingested files are often unrelated, so each of them counts.
        QUALIFY dense_rank() OVER (PARTITION BY place ORDER BY last_position DESC)
            <= if(whole_runs.trigger = 'ingest' AND commit_sha IS NULL, how_many, 1)
    ),

    side_runs AS MATERIALIZED (  -- noqa: ST03
        SELECT
            selector,
            run_id
        FROM newest
    ),

    varying AS (
        SELECT DISTINCT  -- noqa: AM01
            selector,
            unnest(varying_keys(list(params))) AS key,
            list_contains(size_keys(any_value(params)), key) AS is_size
        FROM swept_cases('side_runs')
        GROUP BY selector, case_id
    )

    SELECT
        newest.selector,
        newest.suite,
        newest.backend,
        newest.host,
        newest.device,
        newest.commit_sha,
        min(coalesce(newest.label, if(newest.trigger = 'ingest', parse_filename(newest.source), NULL))) AS label,
        max(newest.started_at) AS started_at,
        max(newest.result_count) * count(DISTINCT newest.run_id) AS results,
        list_sort(list(DISTINCT varying.key)) AS settings
    FROM newest
    INNER JOIN varying ON newest.selector = varying.selector
    GROUP BY ALL
    HAVING NOT bool_and(varying.is_size)
    ORDER BY started_at DESC, newest.selector ASC;
