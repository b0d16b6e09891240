"""One op across the runs that are like a side's."""

from difflib import get_close_matches

from warehouse.errors import InputError
from warehouse.reports.document import Document
from warehouse.reports.profile.choice import Side
from warehouse.reports.profile.tables import DIMS, DTYPES, Column, Style, change, number, present, two_places
from warehouse.reports.text import cell_text, short_commit
from warehouse.rows import Rows
from warehouse.store.database import Database

_COLUMNS = (
    DIMS,
    DTYPES,
    Column("kernels", "Kernel", name="kernel"),
    Column("run_id", "Run", name="run"),
    Column("label", "Label"),
    Column("commit_sha", "Commit", short_commit, name="commit"),
    Column("started_at", "Started", cell_text, name="started"),
    Column("count", "Count", number),
    Column("tot_usec", "Tot usec", two_places),
    Column("avg_usec", "Avg usec", two_places),
    Column("per_call_pct", "Per call %", change, name="per-call"),
)
_ALIKE = (
    "FROM op_history SEMI JOIN (FROM runs WHERE run_id IN (SELECT unnest($1))) "
    "USING (suite, backend, host, device, matrix)"
)


def op_history(database: Database, side: Side, op: str) -> Rows:
    rows = database.query(f"{_ALIKE} WHERE op = $2 ORDER BY backend, matrix, dims, dtypes, position", side.run_ids, op)
    if not rows:
        known = database.query(f"SELECT DISTINCT op {_ALIKE}", side.run_ids).column("op")
        nearest = ", ".join(get_close_matches(op, known, cutoff=0))
        raise InputError(f"no op is named {op!r}", source=side.name, remedy=f"The nearest are {nearest}.")
    return rows


def history_document(history: Rows, op: str, style: Style) -> Document:
    rows = list(history)
    return Document([style.heading(f"History of {op}, oldest first"), style.table(present(_COLUMNS, rows), rows)])
