-- Internal: one row a suite, backend and host. One that has reported ok in five different hours, over three days or
-- more, is expected again by `due_by`: within twice the longer of its recent gaps, and no sooner than in a day.
CREATE VIEW dashboard_reporting AS
WITH reports AS (
    SELECT
        suite,
        backend,
        host,
        max(started_at) AS reported_at,
        epoch(reported_at)
        - lag(epoch(reported_at)) OVER (PARTITION BY suite, backend, host ORDER BY reported_at) AS gap_s
    FROM runs
    -- A profile pass runs when it is needed, so it is never overdue.
    WHERE status = 'ok' AND NOT map_contains(tags, 'profile_pass')
    GROUP BY suite, backend, host, date_trunc('hour', started_at)
),

rhythms AS (
    SELECT
        suite,
        backend,
        host,
        max(reported_at) AS reported_at,
        if(count(*) >= 5 AND sum(gap_s) >= 3 * 86400, max_by(gap_s, reports.reported_at, 20), NULL) AS gaps
    FROM reports
    GROUP BY suite, backend, host
),

newest AS (
    SELECT
        suite,
        backend,
        host,
        max_by(status, (started_at, run_id)) AS newest_status
    FROM runs
    WHERE NOT map_contains(tags, 'profile_pass')
    GROUP BY suite, backend, host
)

SELECT
    newest.*,
    rhythms.reported_at,
    list_median(rhythms.gaps) AS usual_gap_s,
    if(
        usual_gap_s IS NULL,
        NULL,
        rhythms.reported_at + to_seconds(greatest(86400, 2 * list_aggregate(rhythms.gaps, 'quantile_cont', 0.9)))
    ) AS due_by
FROM newest
LEFT JOIN rhythms ON newest.suite = rhythms.suite AND newest.backend = rhythms.backend AND newest.host = rhythms.host
ORDER BY rhythms.reported_at DESC NULLS FIRST, newest.suite ASC, newest.backend ASC, newest.host ASC;
