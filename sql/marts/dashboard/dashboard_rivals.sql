-- Internal: one row a suite and an implementation that ran on the same host and device as the suite's baseline, which
-- is pytorch, else the implementation that ran there first.
CREATE VIEW dashboard_rivals AS
WITH implementations AS (
    SELECT
        suite,
        implementation,
        max(started_at) AS started_at,
        first_value(implementation) OVER (
            PARTITION BY suite, host, device ORDER BY implementation != 'pytorch', min(runs.started_at), implementation
        ) AS baseline
    FROM runs
    WHERE status = 'ok' AND result_count > 0
    GROUP BY suite, host, device, implementation
)

SELECT
    suite,
    baseline,
    implementation AS contender,
    max(started_at) AS measured_at
FROM implementations
WHERE implementation != baseline
GROUP BY suite, baseline, contender
ORDER BY measured_at DESC, suite ASC, baseline ASC, contender ASC;
