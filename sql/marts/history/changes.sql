-- One row a step in the history of a primary metric, as `benchhouse changes --all` lists them.
-- The search runs in Python when the view is first read, so a script from `sql --attach` cannot read it.
--
-- commit_sha, previous_commit_sha: The first measured commit after the step, and the last before it.
-- run_id, previous_run_id: The first run after the step, and the last before it.
-- value_before, value_after: The levels on each side.
-- delta_pct: 100 × (after − before) / before. NULL for a change from zero.
-- verdict: slower or faster. slower means worse, whichever way the metric points.
-- confidence: The probability that the step is real.
-- is_accepted, note: Whether `benchhouse accept` has marked it as intended, and why.
CREATE VIEW changes AS
SELECT step.* EXCLUDE (point)
FROM found_steps(NULL, TRUE) AS step
INNER JOIN run_commits AS known ON step.run_id = known.run_id
ORDER BY
    min(coalesce(known.history_time, known.commit_time, known.started_at))
        OVER (PARTITION BY coalesce(step.commit_sha, step.run_id)) DESC,
    max(step.point) OVER (PARTITION BY coalesce(step.commit_sha, step.run_id)) DESC,
    coalesce(step.commit_sha, step.run_id) ASC,
    abs(step.delta_pct) DESC NULLS FIRST,
    step.series_id ASC;
