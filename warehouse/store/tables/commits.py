"""The commit graph, as the clones that landed runs have seen it."""

TABLES = {
    # Rows are only added. Of those about one commit and baseline branch, the one seen last counts.
    "commits": {
        "commit_sha": "VARCHAR",
        "baseline_branch": "VARCHAR",
        "is_on_baseline": "BOOLEAN",
        "parents": "VARCHAR[]",
        "subject": "VARCHAR",
        "author": "VARCHAR",
        "commit_time": "TIMESTAMPTZ",
        "history_time": "TIMESTAMPTZ",
        "repository": "VARCHAR",
        # The shorter hashes under which runs name the commit.
        "abbreviations": "VARCHAR[]",
        "seen_at": "TIMESTAMPTZ",
    },
}
