-- Internal: one row a row of `findings`, the open and the large ones first. The selectors pick its evidence: the last
-- runs of its series in turns at its two commits or, where there are none, the runs that raised the suspicion.
CREATE VIEW dashboard_findings AS
WITH measured AS MATERIALIZED (
    FROM dashboard_runs
),

turns AS MATERIALIZED (
    SELECT
        result.series_id,
        measured.invocation_id,
        measured.ab_step,
        measured.commit_sha,
        measured.selector,
        max(measured.started_at) AS started_at
    FROM measured
    INNER JOIN series_results AS result ON measured.run_id = result.run_id
    WHERE measured.side IS NOT NULL
    GROUP BY ALL
),

in_turns AS (
    SELECT
        a.series_id,
        a.commit_sha AS good_sha,
        b.commit_sha AS bad_sha,
        arg_max([a.selector, b.selector], b.started_at) AS selectors
    FROM turns AS a
    INNER JOIN turns AS b
        ON a.series_id = b.series_id AND a.invocation_id = b.invocation_id AND a.ab_step IS NOT DISTINCT FROM b.ab_step
    WHERE a.commit_sha != b.commit_sha
    GROUP BY ALL
),

suspected AS (
    SELECT
        state.finding_id,
        state.series_id,
        state.run_id,
        arg_max([good.selector, bad.selector], state.decided_at) AS selectors
    FROM finding_states AS state
    INNER JOIN measured AS good ON state.good_run_id = good.run_id
    INNER JOIN measured AS bad ON state.run_id = bad.run_id
    GROUP BY ALL
)

SELECT
    findings.*,
    findings.status IN ('confirmed', 'environment', 'undecided') AS is_open,
    coalesce(in_turns.selectors[1], suspected.selectors[1]) AS selector_a,
    coalesce(in_turns.selectors[2], suspected.selectors[2]) AS selector_b
FROM findings
LEFT JOIN in_turns
    ON findings.series_id = in_turns.series_id AND findings.good_sha = in_turns.good_sha
        AND findings.bad_sha = in_turns.bad_sha AND findings.status != 'environment'
LEFT JOIN suspected
    ON findings.finding_id = suspected.finding_id AND findings.series_id = suspected.series_id
        AND findings.run_id = suspected.run_id
ORDER BY
    list_position(['confirmed', 'environment', 'undecided', 'fixed', 'accepted', 'dismissed'], findings.status) ASC,
    max(abs(findings.delta_pct)) OVER (PARTITION BY findings.finding_id, findings.status) DESC,
    findings.finding_id ASC,
    abs(findings.delta_pct) DESC NULLS FIRST,
    findings.series_id ASC;
