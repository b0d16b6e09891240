"""The rows behind a comparison, from sql/marts/comparison/."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from warehouse.errors import InputError, RunError
from warehouse.reports.comparison.causes import Causes, causes_of_compared
from warehouse.reports.comparison.gate import Gate, Limits, failure_among, judge
from warehouse.rows import Row, Rows
from warehouse.store.database import Database

_NOT_CHOSEN = """
DELETE FROM compared WHERE benchmark NOT IN (
    SELECT unnest(chosen_names(list(DISTINCT benchmark), $1::TEXT[])) FROM compared
)
"""
_OTHER_SERIES = """
DELETE FROM compared WHERE (benchmark, metric, list_sort(map_entries(params)))
    != ($1, $2, list_sort(map_entries($3::JSON::MAP(TEXT, TEXT))))
"""
_ROWS = "FROM compared"
# Lists take most of the time that fetching does.
_BRIEF_ROWS = "SELECT * EXCLUDE (differences, run_ids_a, run_ids_b, series_id_a, series_id_b) FROM compared"
_BUSY_RUNS = (
    "SELECT count(DISTINCT run_id) FILTER (run_tags['busy'] = 'true'), count(DISTINCT run_id) FROM compared_runs"
)


@dataclass(frozen=True)
class Comparison:
    """Rows of ab_delta and ab_summary. `gate` needs a threshold."""

    a: str
    b: str
    deltas: Rows
    summary: Row
    causes: Causes
    gate: Gate | None
    busy_runs: int
    runs: int


def compare(
    database: Database,
    a: str,
    b: str,
    limits: Limits | None = None,
    benchmarks: Sequence[str] = (),
    *,
    brief: bool = False,
) -> Comparison:
    """Compares the benchmarks that fit the patterns, or all of them. `brief` rows lack what no document shows."""
    failures = _failures(database, b, limits)
    try:
        select_deltas(database, a, b, benchmarks)
    except InputError as error:
        if failures:
            raise RunError(failures.reason, remedy="`benchhouse log RUN` shows what went wrong.") from error
        raise
    return _judged(database, a, b, limits, benchmarks, failures, _BRIEF_ROWS if brief else _ROWS)


def compare_with_baseline(
    database: Database,
    invocation_id: str,
    ancestors: list[str],
    limits: Limits | None = None,
    benchmarks: Sequence[str] = (),
) -> Comparison:
    """Compares each series of an invocation with the first of `ancestors` at which it has baseline runs."""
    b = f"invocation_id={invocation_id}"
    database.query(
        "CREATE OR REPLACE TEMP TABLE compared_runs AS FROM baseline_sides($1, $2)", invocation_id, ancestors
    )
    _deltas_of_runs(database, "baseline", b, benchmarks)
    return _judged(database, "baseline", b, limits, benchmarks, _failures(database, b, limits))


def explain(database: Database, a: str, b: str, series: Row) -> Causes:
    """What explains the change in one series, which is a row of ab_delta or of `findings`."""
    select_deltas(database, a, b)
    database.query(_OTHER_SERIES, series["benchmark"], series["metric"], json.dumps(series["params"]))
    return causes_of_compared(database)


def select_deltas(database: Database, a: str, b: str, benchmarks: Sequence[str] = ()) -> None:
    """Fills the temporary tables `compared_runs` and `compared`, which the summary, the ops and the gate all read."""
    database.query("CREATE OR REPLACE TEMP TABLE compared_runs AS FROM ab_sides($1, $2)", a, b)
    _deltas_of_runs(database, a, b, benchmarks)


def _deltas_of_runs(database: Database, a: str, b: str, benchmarks: Sequence[str]) -> None:
    # DuckDB holds on to all that a statement has worked out until it ends, so two need less memory than one.
    database.query("CREATE OR REPLACE TEMP TABLE compared_series AS FROM ab_series('compared_runs')")
    database.query(
        "CREATE OR REPLACE TEMP TABLE compared AS FROM ab_delta($1, $2, 'compared_runs', 'compared_series')", a, b
    )
    if benchmarks:
        database.query(_NOT_CHOSEN, list(benchmarks))


def without_causes(database: Database, a: str, b: str) -> Comparison:
    """The summary of the temporary table `compared`, for a caller that reads the rows and the causes by itself."""
    (summary,) = database.query("FROM verdict_summary('compared')")
    return Comparison(a, b, Rows([], []), summary, Causes(), None, *database.query(_BUSY_RUNS).values[0])


def _failures(database: Database, b: str, limits: Limits | None) -> Gate | None:
    return failure_among(database, b) if limits and limits.pct is not None else None


def _judged(
    database: Database,
    a: str,
    b: str,
    limits: Limits | None,
    benchmarks: Sequence[str],
    failures: Gate | None,
    rows: str = _ROWS,
) -> Comparison:
    summed = without_causes(database, a, b)
    gate = (
        failures or judge(database, summed.summary, limits, benchmarks) if limits and limits.pct is not None else None
    )
    return replace(summed, deltas=database.query(rows), causes=causes_of_compared(database), gate=gate)
