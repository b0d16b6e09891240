-- Internal: one row a run, with what the commit graph knows of its commit. Where it knows nothing, those are NULL.
-- A run is_abandoned if it was measured on the baseline branch, and its commit was then amended, reset or rebased away.
CREATE VIEW run_commits AS
WITH named AS (
    SELECT
        unnest(list_append(abbreviations, commit_sha)) AS name,
        *
    FROM commit_states
),

known AS (
    SELECT
        name,
        max(commit_sha) AS full_sha,
        max(history_time) AS history_time,
        max(repository) AS graph_repository,
        list(baseline_branch) FILTER (WHERE is_on_baseline) AS held_by,
        list(baseline_branch) FILTER (WHERE NOT is_on_baseline) AS not_held_by
    FROM named
    GROUP BY name
)

SELECT
    run.* EXCLUDE (given, span_count, repository),
    known.full_sha,
    known.history_time,
    coalesce(known.graph_repository, run.repository) AS repository,
    CASE
        WHEN coalesce(list_contains(known.held_by, run.baseline_branch), len(known.held_by) > 0) THEN TRUE
        WHEN coalesce(list_contains(known.not_held_by, run.baseline_branch), len(known.not_held_by) > 0) THEN FALSE
    END AS is_held,
    coalesce(NOT is_held AND run.branch = run.baseline_branch, FALSE) AS is_abandoned
FROM stored_runs AS run
LEFT JOIN known ON run.commit_sha = known.name;
