"""What people and investigations have said about the numbers."""

TABLES = {
    # `run_id` is the first run after the step. The newest row about a step is the one that counts.
    "acceptances": {
        "series_id": "VARCHAR",
        "run_id": "VARCHAR",
        "is_rise": "BOOLEAN",
        "is_accepted": "BOOLEAN",
        "decided_at": "TIMESTAMPTZ",
        "note": "VARCHAR",
        "up_to_pct": "DOUBLE",
    },
    # `run_id` raised the suspicion, and `good_run_id` came before it. Rows are only added; see finding_states.sql.
    "findings": {
        "series_id": "VARCHAR",
        "run_id": "VARCHAR",
        "good_run_id": "VARCHAR",
        "suspicion_id": "VARCHAR",
        "finding_id": "VARCHAR",
        "status": "VARCHAR",
        "reason": "VARCHAR",
        "least_pct": "DOUBLE",
        "value_before": "DOUBLE",
        "value_after": "DOUBLE",
        "ci_low": "DOUBLE",
        "ci_high": "DOUBLE",
        "good_sha": "VARCHAR",
        "bad_sha": "VARCHAR",
        "commit_sha": "VARCHAR",
        "untested_shas": "VARCHAR[]",
        "fixed_sha": "VARCHAR",
        "cause": "VARCHAR",
        "is_told": "BOOLEAN",
        "found_at": "TIMESTAMPTZ",
        "decided_at": "TIMESTAMPTZ",
        "flow_run_id": "VARCHAR",
    },
}
