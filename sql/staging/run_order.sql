-- Internal: one row an ok run, with its place in history among the runs of its suite, backend, host and device.
-- Commits in the graph follow their ancestors. Others fall between them by commit time, else by when they were first
-- measured. Of content that landed twice, only the later landing can be a baseline. was_on_baseline is about the
-- branch that was checked out for the run, and is_on_baseline about where its commit is now.
CREATE VIEW run_order AS
WITH timed AS (
    SELECT
        run_id,
        full_sha,
        history_time,
        commit_depth,
        started_at,
        landed_at,
        input_part,
        is_abandoned,
        measurement_id(run_id, content_hash, input_part) AS measurement_id,
        -- Where git has not said, the branch's name decides.
        coalesce(is_held, branch = baseline_branch, TRUE) AS is_on_baseline,
        NOT dirty AS is_clean,
        coalesce(branch = baseline_branch, TRUE) AS was_on_baseline,
        hash(suite, backend, host, device) AS place,
        coalesce(commit_time, min(started_at) OVER (PARTITION BY place, coalesce(commit_sha, run_id))) AS own_time
    FROM run_commits
    WHERE status = 'ok'
),

twice AS (
    SELECT
        place AS twice_at,
        measurement_id AS twice_id,
        max(landed_at) AS last_landed_at
    FROM timed
    GROUP BY place, measurement_id
    HAVING count(*) > 1
),

-- Without the graph, first-parent depth stands in. Commit times can run backwards along it; their maximum cannot.
levelled AS (
    SELECT
        *,
        coalesce(
            history_time,
            if(commit_depth IS NULL, own_time, NULL),
            max(own_time) OVER (PARTITION BY place ORDER BY commit_depth NULLS LAST)
        ) AS moment,
        is_clean AND is_on_baseline AND coalesce(landed_at = last_landed_at, TRUE) AS is_baseline
    FROM timed
    LEFT JOIN twice ON place = twice_at AND measurement_id = twice_id
)

SELECT
    run_id,
    place,
    full_sha,
    measurement_id,
    is_abandoned,
    was_on_baseline,
    is_on_baseline,
    is_baseline,
    row_number() OVER (
        PARTITION BY place
        ORDER BY moment, full_sha, commit_depth NULLS LAST, own_time, started_at, landed_at, input_part, run_id
    ) AS run_position
FROM levelled;
