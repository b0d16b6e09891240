"""How the layers or the functions of two sides differ, each with all that it encloses, and the cause first."""

from warehouse.reports.document import Document
from warehouse.reports.profile.choice import Side
from warehouse.reports.profile.rollup import Grain
from warehouse.reports.profile.tables import (
    CATEGORY_TITLES,
    FUNCTION,
    LAYER,
    Column,
    Style,
    by_category,
    change,
    number,
    present,
    signed,
    two_places,
)
from warehouse.rows import Rows
from warehouse.store.database import Database

_CAUSE = Column("cause_pct", "Cause %", lambda share: f"{share:.0f}", name="cause")
_LAYERS = (
    LAYER,
    _CAUSE,
    Column("usec_a", "Typical usec A", number),
    Column("usec_b", "Typical usec B", number),
    Column("delta_usec", "Delta usec", signed),
    Column("delta_pct", "Delta %", change, "n/a"),
    Column("ops", "Changed ops", ", ".join),
)
_LAYER_SHARES = (Column("share_pct_a", "Share A %", two_places), Column("share_pct_b", "Share B %", two_places))
_FUNCTIONS = (
    FUNCTION,
    _CAUSE,
    Column("self_pct_a", "Self A %", two_places),
    Column("self_pct_b", "Self B %", two_places),
    Column("self_delta_pct", "Self adds", change),
    Column("total_delta_pct", "With callees", change),
)
_FUNCTION_SHARES = (
    Column("total_pct_a", "With callees A %", two_places),
    Column("total_pct_b", "With callees B %", two_places),
)


def compare_enclosing(database: Database, a: Side, b: Side, grain: Grain, min_delta: float) -> Rows:
    """The rows of ab_layers or ab_functions."""
    view, delta = ("ab_layers", "delta_pct") if grain is Grain.LAYER else ("ab_functions", "total_delta_pct")
    query = f"FROM {view}($1, $2) WHERE is_cause OR coalesce(abs({delta}) >= $3, true)"
    return database.query(query, a.selector, b.selector, min_delta)


def enclosing_document(found: Rows, a: Side, b: Side, style: Style, *, with_shares: bool) -> Document:
    document = Document([f"A is {a.name} and B is {b.name}. Deltas are B - A: negative means B is faster."])
    if "function" in found.columns:
        rows = list(found)[: style.top]
        if rows and rows[0]["scale"] != 1:
            measured = change(100 * rows[0]["scale"] - 100)
            document.add(f"B's samples are scaled by the measured change of {measured}.")
        columns = present(_FUNCTIONS + _FUNCTION_SHARES * with_shares, rows)
        title = f"Functions (Top {style.top}, causes first; what each adds is in percent of all of A's time)"
        document.add(style.heading(title), style.table(columns, rows))
        return document
    for category, rows in by_category(list(found)).items():
        title = f"{CATEGORY_TITLES.get(category, category)} by layer (Top {style.top}, causes first)"
        shown = rows[: style.top]
        document.add(style.heading(title), style.table(present(_LAYERS + _LAYER_SHARES * with_shares, shown), shown))
    return document
