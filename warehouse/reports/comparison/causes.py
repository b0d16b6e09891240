"""What explains a change, from sql/marts/causes/."""

from dataclasses import dataclass, field

from warehouse.rows import Row, Rows
from warehouse.store.database import Database

LEADING_OPS = 10

_KINDS_ON_BOTH_SIDES = """
WITH kinds AS (
    SELECT DISTINCT side, category = 'function' AS is_sampled
    FROM explaining_runs('compared_runs', 'compared') JOIN op_totals USING (run_id)
)
SELECT is_sampled FROM kinds GROUP BY ALL HAVING count(*) = 2
"""
_HAS_LAYERS = "FROM layered_runs((SELECT list(run_id) FROM compared_runs))"
# Planning a stage takes longer than running it, so one that has nothing to read is replaced by the columns that
# named_cause takes from it.
_NO_ROWS = """
SELECT 1 AS rank, '' AS category, '' AS op, [''] AS ops, '' AS layer_path, '' AS function, [''] AS callers,
    false AS is_cause, 0.0 AS cause_usec, 0.0 AS cause_pct
LIMIT 0
"""


def _no_rows() -> Rows:
    return Rows([], [])


@dataclass(frozen=True)
class Causes:
    """The row of ab_cause, the rows of leading_ops, and those of ab_layers and ab_functions that are causes."""

    named: Row | None = None
    ops: Rows = field(default_factory=_no_rows)
    layers: Rows = field(default_factory=_no_rows)
    functions: Rows = field(default_factory=_no_rows)
    has_profiles: bool = False

    @property
    def text(self) -> str | None:
        return self.named["cause"] if self.named else None


def causes_of_compared(database: Database) -> Causes:
    """For the temporary tables `compared_runs` and `compared`."""
    if len(database.query("SELECT DISTINCT side FROM compared_runs WHERE has_ops")) < 2:
        return Causes()
    if not (kinds := database.query(_KINDS_ON_BOTH_SIDES).column("is_sampled")):
        return Causes()
    has_ops = False in kinds
    stages = {"ops": has_ops, "layers": has_ops and bool(database.query(_HAS_LAYERS)), "functions": True in kinds}
    for kind, is_there in stages.items():
        rows = f"FROM attributed_{kind}('compared_runs', 'compared')" if is_there else _NO_ROWS
        database.query(f"CREATE OR REPLACE TEMP TABLE compared_{kind} AS {rows}")
    return Causes(
        next(iter(database.query("FROM named_cause('compared_ops', 'compared_layers', 'compared_functions')")), None),
        database.query("FROM leading_ops('compared_ops', 'compared', $1)", LEADING_OPS) if has_ops else _no_rows(),
        database.query("FROM compared_layers WHERE is_cause LIMIT $1", LEADING_OPS),
        database.query("FROM compared_functions WHERE is_cause LIMIT $1", LEADING_OPS),
        has_profiles=True,
    )
