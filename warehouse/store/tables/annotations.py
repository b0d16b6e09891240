"""What people have said about the numbers."""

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
}
