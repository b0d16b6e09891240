-- Internal: one row a run that did not end ok. It `has_recovered` if its backend and matrix values have since run ok
-- on its host. Those that have not come first.
CREATE VIEW dashboard_failures AS
SELECT
    run_id,
    suite,
    backend,
    host,
    device,
    label,
    status,
    error,
    commit_sha,
    started_at,
    coalesce(
        max(if(status = 'ok', started_at, NULL)) OVER (PARTITION BY suite, backend, host, matrix) > started_at, FALSE
    ) AS has_recovered
FROM runs
QUALIFY status != 'ok'
ORDER BY has_recovered ASC, started_at DESC, run_id ASC;
