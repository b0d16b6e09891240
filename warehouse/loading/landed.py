"""Finds what has landed by its content. It loads no reader, which keeps a second report on a log quick."""

from warehouse.rows import Row
from warehouse.store.database import Database

_WITH_CONTENT = """
SELECT run_id, input_id, invocation_id, started_at, landed_at, given, formats, result_count, op_count, span_count,
    skipped_count, commit_sha, commit_time
FROM stored_runs WHERE content_hash = $1 ORDER BY landed_at, input_part
"""


def runs_with(database: Database, content_hash: str) -> list[Row]:
    """The runs that have this content, under any flags, oldest first."""
    database.snapshot.refresh()
    return list(database.query(_WITH_CONTENT, content_hash)) if database.snapshot.files("runs") else []


def was_pruned(database: Database, run: Row) -> bool:
    """Whether the run has lost raw ops or spans that it landed with."""
    tables = [table for table, count in (("ops", run["op_count"]), ("spans", run["span_count"])) if count]
    return not all(database.query(f"SELECT 1 FROM stored_{t} WHERE run_id = $1 LIMIT 1", run["run_id"]) for t in tables)
