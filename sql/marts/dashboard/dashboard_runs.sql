-- Internal: one row a run. `place` names its suite, backend, host and device. Only ok runs have a `position`.
CREATE VIEW dashboard_runs AS
SELECT
    runs.*,
    hex(hash(runs.suite, runs.backend, runs.host, runs.device)) AS place,
    run_order.run_position AS position,
    coalesce(run_order.is_baseline, FALSE) AS is_baseline,
    coalesce(run_order.is_abandoned, FALSE) AS is_abandoned
FROM runs
LEFT JOIN run_order ON runs.run_id = run_order.run_id;
