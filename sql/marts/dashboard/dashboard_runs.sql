-- Internal: one row an ok run, with its place and position as in placed_history. `selector` picks its measurement: the
-- runs of its place and commit in one invocation, on one side of a comparison in turns, and their profile passes.
-- Files that were ingested together without a commit are measurements of their own.
CREATE VIEW dashboard_runs AS
WITH placed AS (
    SELECT
        runs.*,
        hex(run_order.place) AS place,
        run_order.run_position AS position,
        run_order.is_baseline,
        run_order.is_abandoned,
        runs.tags['ab_side'] AS side,
        runs.tags['ab_step'] AS ab_step,
        map_contains(runs.tags, 'profile_pass') AS is_profile_pass,
        if(is_profile_pass, regexp_replace(runs.backend, ':profile$', ''), runs.backend) AS own_backend
    FROM runs
    INNER JOIN run_order ON runs.run_id = run_order.run_id
)

SELECT
    * EXCLUDE (own_backend),
    CASE
        WHEN
            count(*) OVER (PARTITION BY suite, own_backend, host, device, invocation_id, commit_sha, side, ab_step) = 1
            OR (commit_sha IS NULL AND placed.trigger = 'ingest')
            THEN run_id
        ELSE concat_ws(
                ',',
                selector_term('invocation_id', invocation_id),
                selector_term('commit', commit_sha),
                selector_term('ab_side', side),
                selector_term('ab_step', ab_step),
                selector_term('suite', suite),
                selector_term('backend', own_backend),
                selector_term('host', host),
                selector_term('device', device)
            )
    END AS selector
FROM placed;
