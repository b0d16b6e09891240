"""Two selections compared, and the gate's decision on them. The figures are those of sql/marts/comparison/."""

from dataclasses import dataclass
from typing import Any

from warehouse.errors import InputError, RunError
from warehouse.reports.cases import case_name
from warehouse.reports.text import counted, percent
from warehouse.rows import Rows
from warehouse.store.database import Database

LEADING_OPS = 10
NAMED_IN_A_REASON = 3


@dataclass(frozen=True)
class Gate:
    """Exit code 0 is a pass, 1 a regression or a failed run, and 2 too little evidence."""

    exit_code: int
    reason: str


@dataclass(frozen=True)
class Comparison:
    """Rows of ab_delta, ab_summary and, for the groups that changed most, ab_ops. `gate` needs a threshold."""

    a: str
    b: str
    deltas: Rows
    summary: dict[str, Any]
    ops: Rows
    gate: Gate | None


def compare(database: Database, a: str, b: str, fail_on_regression: float | None = None) -> Comparison:
    """Resolving selectors and testing are the slow parts, so each is done once, into a temporary table."""
    failures = None if fail_on_regression is None else _failures(database, b)
    try:
        database.query("CREATE OR REPLACE TEMP TABLE compared_runs AS FROM ab_sides($1, $2)", a, b)
    except InputError as error:
        if failures:
            raise RunError(failures.reason, remedy="`benchhouse log RUN` shows what went wrong.") from error
        raise
    database.query("CREATE OR REPLACE TEMP TABLE compared AS FROM ab_verdicts('compared_runs')")
    (summary,) = database.query("FROM verdict_summary('compared')")
    ops = Rows([], [])
    if len(database.query("SELECT DISTINCT side FROM compared_runs WHERE has_ops")) == 2:
        ops = database.query("FROM leading_ops('compared_runs', $1::DOUBLE, $2)", summary["geomean_pct"], LEADING_OPS)
    gate = None if fail_on_regression is None else failures or _judge(database, summary, fail_on_regression)
    return Comparison(a, b, database.query("FROM compared"), summary, ops, gate)


def _failures(database: Database, selector: str) -> Gate | None:
    runs = database.query("SELECT run_id, backend, status FROM failed_runs($1) ORDER BY started_at", selector)
    if not runs:
        return None
    names = [f"{run['run_id']} ({run['backend']}, {run['status']})" for run in runs]
    return Gate(1, f"{counted(len(runs), 'run')} of B did not end ok: {_some(names)}")


def _judge(database: Database, summary: dict[str, Any], pct: float) -> Gate:
    worse = list(database.query("FROM gate_blockers('compared', $1)", pct))
    regressions, doubts, noise = (
        [f"{case_name(row)} {percent(row['delta_pct'])}" for row in worse if row["standing"] == standing]
        for standing in ("regression", "doubt", "noise")
    )
    if regressions:
        return Gate(1, f"{counted(len(regressions), 'benchmark')} slower by {pct:g}% or more: {_some(regressions)}")
    if not summary["judged"] and not summary["unsure"]:
        return Gate(2, "nothing could be judged, since no benchmark is on both sides")
    if not summary["judged"]:
        return Gate(2, "nothing could be judged. Repeat the runs on both sides, or land some history first")
    if doubts:
        return Gate(2, f"too little evidence to judge {_some(doubts)}. Repeat the runs on both sides")
    passed = f"none of {counted(summary['judged'], 'judged benchmark')} is slower by {pct:g}% or more"
    if summary["only_a"]:
        passed += f", but B lacks {summary['only_a']} that A has"
    if noise:
        passed += f". Taken for noise: {_some(noise)}"
    return Gate(0, passed)


def _some(names: list[str]) -> str:
    more = f" and {len(names) - NAMED_IN_A_REASON} more" if len(names) > NAMED_IN_A_REASON else ""
    return ", ".join(names[:NAMED_IN_A_REASON]) + more
