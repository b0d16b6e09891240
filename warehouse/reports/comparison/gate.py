"""Decides whether a comparison passes --fail-on-regression."""

from dataclasses import dataclass

from warehouse.reports.cases import case_name
from warehouse.reports.text import counted, first_few, percent
from warehouse.rows import Row
from warehouse.store.database import Database


@dataclass(frozen=True)
class Gate:
    """Exit code 0 is a pass, 1 a regression or a failed run, and 2 too little evidence."""

    exit_code: int
    reason: str


def failure_among(database: Database, selector: str) -> Gate | None:
    runs = database.query("SELECT run_id, backend, status FROM failed_runs($1) ORDER BY started_at", selector)
    if not runs:
        return None
    names = [f"{run['run_id']} ({run['backend']}, {run['status']})" for run in runs]
    return Gate(1, f"{counted(len(runs), 'run')} of B did not end ok: {first_few(names)}")


def judge(database: Database, summary: Row, pct: float) -> Gate:
    """Judges the temporary table `compared`."""
    worse = list(database.query("FROM gate_blockers('compared', $1)", pct))
    regressions, doubts, noise = (
        [f"{case_name(row)} {percent(row['delta_pct'])}" for row in worse if row["standing"] == standing]
        for standing in ("regression", "doubt", "noise")
    )
    if regressions:
        return Gate(1, f"{counted(len(regressions), 'benchmark')} slower by {pct:g}% or more: {first_few(regressions)}")
    if not summary["judged"] and not summary["unsure"]:
        return Gate(2, "nothing could be judged, since no benchmark is on both sides")
    if not summary["judged"]:
        return Gate(2, "nothing could be judged. Repeat the runs on both sides, or land some history first")
    if doubts:
        return Gate(2, f"too little evidence to judge {first_few(doubts)}. Repeat the runs on both sides")
    passed = f"none of {counted(summary['judged'], 'judged benchmark')} is slower by {pct:g}% or more"
    if summary["only_a"]:
        passed += f", but B lacks {summary['only_a']} that A has"
    if noise:
        passed += f". Taken for noise: {first_few(noise)}"
    return Gate(0, passed)
