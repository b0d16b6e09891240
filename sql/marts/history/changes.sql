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
WITH steps AS (
    SELECT
        step.*,
        coalesce(step.commit_sha, step.run_id) AS code,
        coalesce(known.history_time, known.commit_time, known.started_at) AS moment
    FROM found_steps(NULL, TRUE) AS step
    INNER JOIN run_commits AS known ON step.run_id = known.run_id
)

SELECT * EXCLUDE (point, code, moment)
FROM steps
ORDER BY
    min(moment) OVER (PARTITION BY code) DESC,
    max(point) OVER (PARTITION BY code) DESC,
    code ASC,
    abs(delta_pct) DESC NULLS FIRST,
    series_id ASC;
