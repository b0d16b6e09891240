"""Where the samples of CPU code fall, by function."""

from warehouse.errors import InputError
from warehouse.reports.document import Document
from warehouse.reports.profile.choice import CHOSEN_OPS, Choice, Side, prepare_raw_ops
from warehouse.reports.profile.rollup import Sort
from warehouse.reports.profile.tables import FUNCTION, Column, Style, number, present, run_title, two_places
from warehouse.rows import Rows
from warehouse.store.database import Database

_ORDERS = {Sort.TOT_USEC: "self_pct DESC, total_pct DESC", Sort.COUNT: "samples DESC", Sort.OP: "function"}
_COLUMNS = (
    FUNCTION,
    Column("self_pct", "Self %", two_places, name="self"),
    Column("total_pct", "With callees %", two_places, name="total"),
    Column("self_usec", "Self usec", number),
    Column("samples", "Samples", number),
)


def functions(database: Database, side: Side, choice: Choice, sort: Sort) -> Rows:
    """The rows of function_profile."""
    if sort not in _ORDERS:
        raise InputError(f"functions cannot be sorted by {sort}", remedy=f"Choose from {', '.join(_ORDERS)}.")
    prepare_raw_ops(database, side.run_ids, choice)
    query = f"WITH picked AS (FROM {CHOSEN_OPS}) FROM function_totals('picked') ORDER BY {_ORDERS[sort]}, function"
    return database.query(query, side.run_ids, *choice.parameters)


def functions_document(found: Rows, side: Side, style: Style) -> Document:
    document = Document()
    for run in side.runs:
        if rows := [row for row in found if row["run_id"] == run["run_id"]][: style.top]:
            title = f"{run_title(run)}: " if len(side.runs) > 1 else ""
            document.add(
                style.heading(f"{title}Functions (Top {style.top})"), style.table(present(_COLUMNS, rows), rows)
            )
    return document
