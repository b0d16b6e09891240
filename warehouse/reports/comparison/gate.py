"""Decides whether a comparison passes --fail-on-regression."""

from dataclasses import dataclass

from warehouse.masking import MASK
from warehouse.reports.cases import case_name
from warehouse.reports.text import counted, first_few, percent, short_commit
from warehouse.rows import Row
from warehouse.store.database import Database

_RENAMED_BY_MASKING = "FROM compared WHERE verdict LIKE 'only%' AND contains(benchmark || params::TEXT, $1)"


@dataclass(frozen=True)
class Gate:
    """The gate's answer. Exit code 0 is a pass, 1 a regression or a failed run, and 2 too little evidence."""

    exit_code: int
    reason: str


def failure_among(database: Database, selector: str) -> Gate | None:
    runs = database.query("SELECT run_id, backend, status FROM failed_runs($1) ORDER BY started_at", selector)
    if not runs:
        return None
    names = [f"{run['run_id']} ({run['backend']}, {run['status']})" for run in runs]
    return Gate(1, f"{counted(len(runs), 'run')} of B did not end ok: {first_few(names)}")


def judge(database: Database, summary: Row, pct: float) -> Gate:
    """Judges the temporary tables `compared` and `compared_runs`."""
    if failed := database.query("FROM failed_benchmarks('compared_runs')").column("benchmark"):
        return Gate(1, f"{counted(len(failed), 'benchmark')} failed in B: {first_few(failed)}")
    gaps = list(database.query("FROM gate_gaps('compared', 'compared_runs')"))
    if itself := [row for row in gaps if row["gap"] == "itself"]:
        return Gate(2, same_code(itself[0]["commit_sha"]))
    worse = list(database.query("FROM gate_blockers('compared', $1)", pct))
    regressions, unproven, noise = (
        [f"{case_name(row)} {percent(row['delta_pct'])}" for row in worse if row["standing"] == standing]
        for standing in ("regression", "unproven", "noise")
    )
    unread, unmatched = ([case_name(row) for row in gaps if row["gap"] == gap] for gap in ("unread", "unmatched"))
    if regressions:
        return Gate(1, f"{counted(len(regressions), 'benchmark')} slower by {pct:g}% or more: {first_few(regressions)}")
    if unmatched:
        return Gate(
            2,
            f"A lacks {first_few(unmatched)}, which ran before. Measure A whole and on the same kind of device, "
            "as `run --against` does",
        )
    if summary["only_a"] and database.query(_RENAMED_BY_MASKING, MASK):
        return Gate(2, f"a secret is part of a benchmark's name, which became {MASK} and lost its partner. Change it")
    if not summary["judged"] and not summary["unsure"]:
        return Gate(2, "nothing could be judged, since no benchmark is on both sides")
    if not summary["judged"]:
        return Gate(2, "nothing could be judged. Repeat the runs on both sides, or land some history first")
    if unread:
        return Gate(2, f"B lacks {first_few(unread)}, and some of its output could not be read: see `diagnostics`")
    if unproven:
        return Gate(2, f"too little evidence to judge {first_few(unproven)}. Repeat the runs on both sides")
    passed = f"none of {counted(summary['judged'], 'judged benchmark')} is slower by {pct:g}% or more"
    if summary["only_a"]:
        passed += f", but B lacks {summary['only_a']} that A has"
    if summary["only_b"]:
        passed += f". New, and so not judged: {summary['only_b']}"
    if noise:
        passed += f". Taken for noise: {first_few(noise)}"
    return Gate(0, passed)


def same_code(sha: str) -> str:
    return f"the baseline is {short_commit(sha)}, the very commit that is judged. Name an earlier one, such as HEAD^1"
