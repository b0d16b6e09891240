-- Internal: one row a measurement of dashboard_runs, which can be a side of a comparison.
CREATE VIEW dashboard_sides AS
SELECT
    runs.selector,
    runs.place,
    runs.suite,
    runs.backend,
    runs.host,
    runs.device,
    runs.invocation_id,
    runs.commit_sha,
    runs.side,
    runs.ab_step,
    min(runs.run_id) AS run_id,
    min(runs.label) AS label,
    min(if(runs.trigger = 'ingest', parse_filename(runs.source), NULL)) AS file,
    min(settings.device_model) AS device_model,
    min(settings.repository) AS repository,
    bool_or(runs.dirty) AS dirty,
    bool_and(runs.is_baseline) AS is_baseline,
    bool_or(map_contains(runs.tags, 'partial')) AS is_partial,
    max(runs.result_count) AS result_count,
    max(runs.position) AS position,
    max(runs.started_at) AS started_at,
    max(runs.landed_at) AS landed_at
FROM dashboard_runs AS runs
INNER JOIN run_settings AS settings ON runs.run_id = settings.run_id
WHERE NOT runs.is_abandoned AND NOT runs.is_profile_pass AND runs.result_count + runs.op_count > 0
GROUP BY ALL;
