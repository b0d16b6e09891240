-- Internal: one row a suspicion, series and finding, in its newest state, with the fields of the series.
-- A suspicion starts as a finding of its own id: 'undecided', or 'awaiting confirmed' or 'awaiting environment'.
-- It ends as 'dismissed', or as 'explained' by further rows that are 'confirmed' or 'environment', and later 'fixed'.
CREATE VIEW finding_states AS
WITH newest AS (
    FROM stored_findings
    QUALIFY row_number() OVER (PARTITION BY suspicion_id, run_id, series_id, finding_id ORDER BY decided_at DESC) = 1
),

decisions AS (
    SELECT
        acceptances.series_id,
        coalesce(accepted.full_sha, accepted.commit_sha, accepted.run_id) AS code,
        arg_max(acceptances.is_accepted, acceptances.decided_at) AS is_accepted
    FROM acceptances
    INNER JOIN run_commits AS accepted ON acceptances.run_id = accepted.run_id
    GROUP BY ALL
)

SELECT
    newest.* REPLACE (result.series_id AS series_id),
    newest.series_id AS landed_series_id,
    runs.suite,
    runs.backend,
    runs.host,
    runs.device,
    runs.matrix,
    result.benchmark,
    result.params,
    result.occurrence,
    result.metric,
    result.unit,
    result.is_primary,
    result.higher_is_better,
    100 * (newest.value_after - newest.value_before) / nullif(newest.value_before, 0) AS delta_pct,
    coalesce(decisions.is_accepted, FALSE) AS is_accepted
FROM newest
INNER JOIN runs ON newest.run_id = runs.run_id
INNER JOIN series_results AS result ON newest.run_id = result.run_id AND newest.series_id = result.landed_series_id
LEFT JOIN decisions
    ON result.series_id = decisions.series_id AND coalesce(newest.bad_sha, newest.run_id) = decisions.code;
