-- Internal: one row a row of described_steps in the listed series, or in all for NULL, with its `point`.
CREATE MACRO found_steps(series_ids, only_primary) AS TABLE
    SELECT unnest(step)
    FROM (
        SELECT
            unnest(
                from_json(
                    searched_steps(series_ids, only_primary),
                    '[{
                        "suite": "TEXT", "backend": "TEXT", "host": "TEXT", "device": "TEXT", "benchmark": "TEXT",
                        "params": "MAP(TEXT, TEXT)", "occurrence": "BIGINT", "metric": "TEXT", "unit": "TEXT",
                        "is_primary": "BOOLEAN", "commit_sha": "TEXT", "previous_commit_sha": "TEXT",
                        "value_before": "DOUBLE", "value_after": "DOUBLE", "delta_pct": "DOUBLE", "verdict": "TEXT",
                        "confidence": "DOUBLE", "is_accepted": "BOOLEAN", "note": "TEXT", "series_id": "TEXT",
                        "run_id": "TEXT", "previous_run_id": "TEXT", "started_at": "TIMESTAMPTZ", "variant": "TEXT",
                        "point": "BIGINT"
                    }]'
                )
            ) AS step
    ) AS found;
