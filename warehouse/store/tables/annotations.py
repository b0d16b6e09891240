"""What people have said about the numbers."""

TABLES = {
    "acceptances": {
        "series_id": "VARCHAR",
        "commit_sha": "VARCHAR",
        "run_id": "VARCHAR",
        "accepted_at": "TIMESTAMPTZ",
        "note": "VARCHAR",
    },
}
