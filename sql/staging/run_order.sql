-- Internal: one row an ok run, with its place in history among the runs of its suite, backend, host and device.
-- Runs with a first-parent depth are in that order; the others fall between them by commit time, else by when
-- their commit was first measured. Of content that landed twice, only the later landing can be a baseline.
CREATE VIEW run_order AS
WITH timed AS (
    SELECT
        run_id,
        suite,
        backend,
        host,
        device,
        commit_sha,
        commit_depth,
        started_at,
        landed_at,
        input_part,
        measurement_id(run_id, content_hash, input_part) AS measurement_id,
        NOT dirty AND coalesce(branch = baseline_branch, TRUE) AS is_on_baseline,
        hash(suite, backend, host, device) AS place,
        coalesce(commit_time, min(started_at) OVER (PARTITION BY place, coalesce(commit_sha, run_id))) AS own_time
    FROM runs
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

-- Commit times can run backwards along a branch. Their running maximum cannot.
levelled AS (
    SELECT
        *,
        if(
            commit_depth IS NULL, own_time, max(own_time) OVER (PARTITION BY place ORDER BY commit_depth NULLS LAST)
        ) AS history_time,
        is_on_baseline AND coalesce(landed_at = last_landed_at, TRUE) AS is_baseline
    FROM timed
    LEFT JOIN twice ON place = twice_at AND measurement_id = twice_id
)

SELECT
    run_id,
    place,
    measurement_id,
    is_baseline,
    row_number() OVER (
        PARTITION BY place
        ORDER BY history_time, commit_depth NULLS LAST, own_time, started_at, landed_at, input_part, run_id
    ) AS run_position
FROM levelled;
