"""The rows behind a comparison, from sql/marts/comparison/."""

from dataclasses import dataclass

from warehouse.errors import InputError, RunError
from warehouse.reports.comparison.gate import Gate, failure_among, judge
from warehouse.rows import Row, Rows
from warehouse.store.database import Database

LEADING_OPS = 10


@dataclass(frozen=True)
class Comparison:
    """Rows of ab_delta, ab_summary and, for the causes, ab_ops. `gate` needs a threshold."""

    a: str
    b: str
    deltas: Rows
    summary: Row
    ops: Rows
    gate: Gate | None


def compare(database: Database, a: str, b: str, fail_on_regression: float | None = None) -> Comparison:
    """The sides and ab_delta are kept in temporary tables, since the summary, the ops and the gate all read them."""
    failures = None if fail_on_regression is None else failure_among(database, b)
    try:
        database.query("CREATE OR REPLACE TEMP TABLE compared_runs AS FROM ab_sides($1, $2)", a, b)
    except InputError as error:
        if failures:
            raise RunError(failures.reason, remedy="`benchhouse log RUN` shows what went wrong.") from error
        raise
    return _judged(database, a, b, fail_on_regression, failures)


def compare_with_baseline(
    database: Database, invocation_id: str, ancestors: list[str], fail_on_regression: float | None
) -> Comparison:
    """Compares each series of an invocation with the first of `ancestors` at which it has baseline runs."""
    b = f"invocation_id={invocation_id}"
    failures = None if fail_on_regression is None else failure_among(database, b)
    database.query(
        "CREATE OR REPLACE TEMP TABLE compared_runs AS FROM baseline_sides($1, $2)", invocation_id, ancestors
    )
    return _judged(database, "baseline", b, fail_on_regression, failures)


def _judged(database: Database, a: str, b: str, fail_on_regression: float | None, failures: Gate | None) -> Comparison:
    database.query("CREATE OR REPLACE TEMP TABLE compared AS FROM ab_delta($1, $2, side_runs := 'compared_runs')", a, b)
    (summary,) = database.query("FROM verdict_summary('compared')")
    ops = Rows([], [])
    if len(database.query("SELECT DISTINCT side FROM compared_runs WHERE has_ops")) == 2:
        ops = database.query("FROM leading_ops('compared_runs', 'compared', $1)", LEADING_OPS)
    gate = None if fail_on_regression is None else failures or judge(database, summary, fail_on_regression)
    return Comparison(a, b, database.query("FROM compared"), summary, ops, gate)
