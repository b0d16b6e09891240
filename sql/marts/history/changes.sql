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
SELECT unnest(step)
FROM (
    SELECT
        unnest(
            from_json(
                found_changes(),
                '[{
                    "suite": "TEXT", "backend": "TEXT", "host": "TEXT", "device": "TEXT", "benchmark": "TEXT",
                    "params": "MAP(TEXT, TEXT)", "occurrence": "BIGINT", "metric": "TEXT", "unit": "TEXT",
                    "is_primary": "BOOLEAN", "commit_sha": "TEXT", "previous_commit_sha": "TEXT",
                    "value_before": "DOUBLE", "value_after": "DOUBLE", "delta_pct": "DOUBLE", "verdict": "TEXT",
                    "confidence": "DOUBLE", "is_accepted": "BOOLEAN", "note": "TEXT", "series_id": "TEXT",
                    "run_id": "TEXT", "previous_run_id": "TEXT", "started_at": "TIMESTAMPTZ", "variant": "TEXT"
                }]'
            )
        ) AS step
) AS found;
