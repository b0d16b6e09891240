"""Decides whether a comparison passes --fail-on-regression."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from warehouse.gate_rules import GateRule
from warehouse.masking import MASK
from warehouse.reports.cases import case_name, named
from warehouse.reports.text import counted, first_few, percent, short_commit
from warehouse.rows import Row, Rows
from warehouse.store.database import Database

NAMES_SHOWN = 10

_RENAMED_BY_MASKING = "FROM compared WHERE verdict LIKE 'only%' AND contains(benchmark || params::TEXT, $1)"
_CHOSEN = "SELECT chosen_names(coalesce(list(benchmark), []) || $1::TEXT[], $2::TEXT[]) FROM compared"
_NO_WAIVERS = "SELECT '' AS series_id_a, '' AS series_id_b, 0 AS waived_pct WHERE false"
_STANDINGS = """
WITH waivers AS ({waivers}), limited AS (FROM gate_limits(
    'compared', coalesce($1::DOUBLE, (thresholds()).negligible_pct),
    $2::JSON::STRUCT(benchmark TEXT, metric TEXT, pct DOUBLE, ignore BOOLEAN)[], 'waivers'
))
FROM gate_standings('limited')
"""


@dataclass(frozen=True)
class Limits:
    """The slowdowns that matter. Without `pct` there is no gate, and a change of a few percent is negligible."""

    pct: float | None = None
    rules: Sequence[GateRule] = ()
    honours_acceptances: bool = True


@dataclass(frozen=True)
class Gate:
    """The gate's answer. Exit code 0 is a pass, 1 a regression or a failed run, and 2 too little evidence."""

    exit_code: int
    reason: str


def standings(database: Database, limits: Limits) -> Rows:
    """The rows of gate_standings for the temporary table `compared`."""
    has_waivers = limits.honours_acceptances and database.snapshot.files("acceptances")
    query = _STANDINGS.format(waivers="FROM gate_waivers('compared')" if has_waivers else _NO_WAIVERS)
    return database.query(query, limits.pct, json.dumps([asdict(rule) for rule in limits.rules]))


def failed_in_b(database: Database, benchmarks: Sequence[str]) -> list[str]:
    """The benchmarks that crashed or gave no number on side b, among those that fit the patterns, or among all."""
    failed = database.query("FROM failed_benchmarks('compared_runs')").column("benchmark")
    if not (failed and benchmarks):
        return failed
    ((chosen,),) = database.query(_CHOSEN, failed, list(benchmarks)).values
    return [name for name in failed if name in chosen]


def failure_among(database: Database, selector: str) -> Gate | None:
    runs = database.query("SELECT run_id, backend, status FROM failed_runs($1) ORDER BY started_at", selector)
    if not runs:
        return None
    names = [f"{run['run_id']} ({run['backend']}, {run['status']})" for run in runs]
    return Gate(1, f"{counted(len(runs), 'run')} of B did not end ok: {first_few(names)}")


def judge(database: Database, summary: Row, limits: Limits, benchmarks: Sequence[str]) -> Gate:
    """Judges the temporary tables `compared` and `compared_runs`."""
    if failed := failed_in_b(database, benchmarks):
        return Gate(1, f"{counted(len(failed), 'benchmark')} failed in B: {first_few(failed)}")
    gaps = list(database.query("FROM gate_gaps('compared', 'compared_runs')"))
    if itself := [row for row in gaps if row["gap"] == "itself"]:
        return Gate(2, same_code(itself[0]["commit_sha"]))
    rows = named(standings(database, limits))
    if regressions := _standing(rows, "regression"):
        changes = [f"{row['name']} {percent(row['delta_pct'])}" for row in regressions]
        amount = f"{counted(len(changes), 'benchmark')} slower by {_limit(regressions)} or more"
        code, reason = 1, f"{amount}: {first_few(changes, NAMES_SHOWN)}"
    elif lack := _lack(database, summary, gaps, rows):
        code, reason = 2, lack
    else:
        code, reason = 0, _passed(summary, rows)
    return Gate(code, ". ".join([reason, *_notes(rows, limits, code)]))


def _lack(database: Database, summary: Row, gaps: list[Row], rows: list[Row]) -> str | None:
    """What keeps a gate without a regression from passing."""
    unread, unmatched = ([case_name(row) for row in gaps if row["gap"] == gap] for gap in ("unread", "unmatched"))
    if unmatched:
        return (
            f"A lacks {first_few(unmatched)}, which ran before. Measure A whole and on the same kind of device, "
            "as `run --against` does"
        )
    if summary["only_a"] and database.query(_RENAMED_BY_MASKING, MASK):
        return f"a secret is part of a benchmark's name, which became {MASK} and lost its partner. Change it"
    if all(row["standing"] == "ungated" for row in rows):
        why = "[[gate]] rules ignore every benchmark" if rows else "no benchmark is on both sides"
        return f"nothing could be judged, since {why}"
    if unread:
        return f"B lacks {first_few(unread)}, and some of its output could not be read: see `diagnostics`"
    if shifted := _standing(rows, "shifted"):
        return f"{whole_run_shift(shifted[0]['run_shift_pct'])}. Measure both in turns, with `run --against`"
    if unproven := _standing(rows, "unproven"):
        remedy = (
            "Allow more pairs with --max-repeats and --budget, or use a quieter machine"
            if all(row["pairs"] for row in unproven)
            else "Repeat the runs on both sides, as `run --against` does"
        )
        return f"too little evidence to judge {_with_bounds(unproven)}. {remedy}"
    return None


def _passed(summary: Row, rows: list[Row]) -> str:
    judged = _standing(rows, "cleared", "tolerated", "waived")
    passed = f"none of {counted(len(judged), 'judged benchmark')} is slower by {_limit(judged)} or more"
    if _standing(rows, "waived"):
        passed += ", beyond what was accepted"
    if summary["only_a"]:
        passed += f", but B lacks {summary['only_a']} that A has"
    if summary["only_b"]:
        passed += f". New, and so not judged: {summary['only_b']}"
    return passed


def _notes(rows: list[Row], limits: Limits, exit_code: int) -> list[str]:
    """What the gate has let through, and what it has not looked at."""
    notes = []
    unsure = _standing(rows, "tolerated", "unproven" if exit_code == 1 else "")
    if exit_code == 0:
        unsure += [row for row in _standing(rows, "cleared") if row["worst_pct"] >= row["gate_pct"] > 0]
    if unsure:
        notes.append(f"The noise leaves room for {_with_bounds(unsure)}")
    worse = [row for row in rows if row["verdict"] == "slower" and row["worse_pct"] >= (limits.pct or 0)]
    slow_cases = {case_name(row) for row in worse if row["is_primary"]}
    ungated = [row for row in _standing(worse, "ungated") if case_name(row) not in slow_cases and not row["is_ignored"]]
    for heading, listed in (
        ("Accepted", _standing(rows, "waived")),
        ("Slower, but ignored by a [[gate]] rule", [row for row in worse if row["is_ignored"] and row["is_primary"]]),
        ("Worse, but not gated unless a [[gate]] rule names the metric", ungated),
    ):
        if listed:
            changes = [f"{row['name']} {percent(row['delta_pct'])}" for row in listed]
            notes.append(f"{heading}: {first_few(changes)}")
    matched = {number for row in rows for number in row["rule_numbers"]}
    if idle := [str(number) for number in range(1, len(limits.rules) + 1) if number not in matched]:
        notes.append(f"Nothing here matches [[gate]] rule {first_few(idle)}")
    return notes


def _standing(rows: list[Row], *wanted: str) -> list[Row]:
    return [row for row in rows if row["standing"] in wanted]


def _limit(rows: list[Row]) -> str:
    first, *others = {row["gate_pct"] for row in rows}
    return "its limit" if others else f"{first:g}%"


def _with_bounds(rows: list[Row]) -> str:
    """Each with its change, and how much worse it may be."""

    def bound(row: Row) -> str:
        if row["ci_low"] is None:
            return "noise unknown"
        return f"up to {row['worst_pct']:.1f}% worse"

    return first_few([f"{row['name']} {percent(row['delta_pct'])} ({bound(row)})" for row in rows], NAMES_SHOWN)


def whole_run_shift(pct: float) -> str:
    return (
        f"the whole run is {abs(pct):.1f}% {'slower' if pct > 0 else 'faster'}, "
        "and one run cannot show whether the machine or the code did that"
    )


def same_code(sha: str) -> str:
    return f"the baseline is {short_commit(sha)}, the very commit that is judged. Name an earlier one, such as HEAD^1"
