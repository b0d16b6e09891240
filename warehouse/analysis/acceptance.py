"""Marks changes as intended: the steps and findings at a commit or, where it has none yet, its regressions."""

import math
import re
from dataclasses import astuple
from datetime import UTC, datetime
from typing import Any

from warehouse.analysis.changes import find_changes
from warehouse.analysis.series import SeriesChoice
from warehouse.commits.nearest import nearest_ancestors
from warehouse.errors import InputError
from warehouse.rows import Row, Rows
from warehouse.selectors import selector_of
from warehouse.store.database import Database
from warehouse.store.landing import Landing

# A series can get another id as runs land, so an acceptance is stored under the one that its result landed with.
_LANDED_IDS = "SELECT run_id, series_id, landed_series_id FROM series_results WHERE run_id IN $1"
_JUDGED_RUNS = """
SELECT * FROM runs JOIN run_order USING (run_id)
WHERE run_id IN (SELECT run_id FROM chosen) AND tags['ab_side'] IS DISTINCT FROM 'a' ORDER BY landed_at DESC
"""


def decide(
    database: Database,
    choice: SeriesChoice,
    names: list[str],
    note: str | None,
    *,
    is_accepted: bool,
    series_id: str | None = None,
) -> Rows:
    """Accepts the changes at a commit or run, or takes that back. The first of its `names` that fits is used.

    `series_id` narrows the choice to one series. The rows have the columns of described_steps.
    """

    def chosen(rows: list[Row]) -> list[Row]:
        return [row for row in rows if series_id in (None, row["series_id"])]

    steps = find_changes(database, choice)
    changes = _at(list(steps), names)
    # A whole benchmark name does not also stand for the longer names that hold it.
    if database.query("FROM chosen WHERE benchmark = $1 LIMIT 1", choice.pattern):
        changes = [step for step in changes if step["benchmark"] == choice.pattern]
    changes = [step | {"up_to_pct": _size(step["delta_pct"])} for step in changes]
    found = _findings(database, choice, names)
    changes = [*(step for step in changes if step["series_id"] not in {row["series_id"] for row in found}), *found]
    if not (changes := chosen(changes) or chosen(_regressions(database, choice, names))):
        places = list(dict.fromkeys(step["commit_sha"] or step["run_id"] for step in steps))
        known = f"The newest steps are at {', '.join(places[:5])}." if places else "No steps have been found."
        raise InputError(f'no such step starts at "{names[0]}", and nothing was measured as slower there', remedy=known)
    decision = {"is_accepted": is_accepted, "note": note}
    landed = database.query(_LANDED_IDS, [change["run_id"] for change in changes]).values
    landed_ids = {(run_id, series_id): landed_id for run_id, series_id, landed_id in landed}
    with Landing(database) as landing:
        landing.add("acceptances", [_acceptance(change, landed_ids) | decision for change in changes])
        landing.commit()
    return Rows(steps.columns, [[(change | decision)[name] for name in steps.columns] for change in changes])


def _findings(database: Database, choice: SeriesChoice, names: list[str]) -> list[Row]:
    """The findings at the commit, or the one with this id. Each is accepted up to the far end of its interval."""
    rows = list(
        database.query("FROM findings_to_accept($1::TEXT, $2::TEXT, $3::TEXT, $4::TEXT, $5::TEXT)", *astuple(choice))
    )
    rows = [row for row in rows if row["finding_id"] == names[0]] or _at(rows, names)
    bounds = ("delta_pct", "ci_low", "ci_high")
    return [
        row | {"up_to_pct": _size(max((abs(row[b]) for b in bounds if row[b] is not None), default=None))}
        for row in rows
    ]


def _regressions(database: Database, choice: SeriesChoice, names: list[str]) -> list[Row]:
    """What was slower when the commit was last measured. Each is accepted up to the far end of its interval."""
    run = next(iter(_at(list(database.query(_JUDGED_RUNS)), names)), None)
    if not run or not (sides := _sides(database, run)):
        return []
    slower = database.query(
        "FROM regressions_to_accept($1, $2, $3::TEXT, $4::TEXT, $5::TEXT, $6::TEXT, $7::TEXT)",
        *sides,
        *vars(choice).values(),
    )
    return [row | {"up_to_pct": max(_size(row["ci_low"]), _size(row["ci_high"]))} for row in slower]


def _sides(database: Database, run: Row) -> tuple[str, str] | None:
    """The selectors of the comparison that judged a run: with its partner in turns, or else with its baseline."""
    terms = {"invocation_id": run["invocation_id"]}
    if "ab_side" in run["tags"]:
        terms |= {key: value for key, value in run["tags"].items() if key == "ab_step"}
        return selector_of(terms | {"ab_side": "a"}), selector_of(terms | {"ab_side": "b"})
    ancestors = nearest_ancestors(database, run["full_sha"]) if run["full_sha"] else []
    for earlier in database.query("FROM baseline_before($1, $2::TEXT[])", run["run_id"], ancestors):
        return _selector(earlier, {}), _selector(run, terms)
    return None


def _selector(run: Row, terms: dict[str, str]) -> str:
    return selector_of(terms | {"commit": run["commit_sha"]} if run["commit_sha"] else {"run_id": run["run_id"]})


def _size(pct: float | None) -> float:
    """A change from zero has no percentage."""
    return math.inf if pct is None else abs(pct)


def _acceptance(change: Row, landed_ids: dict[tuple[str, str], str]) -> dict[str, Any]:
    return {
        "series_id": landed_ids[change["run_id"], change["series_id"]],
        "run_id": change["run_id"],
        "is_rise": change["value_after"] > change["value_before"],
        "up_to_pct": change["up_to_pct"],
        "decided_at": datetime.now(UTC),
    }


def _at(rows: list[Row], names: list[str]) -> list[Row]:
    """The rows at the one commit or run that a name stands for."""
    for name in names:
        if found := [row for row in rows if _is_named(row["commit_sha"], name) or _is_named(row["run_id"], name)]:
            if len(places := list(dict.fromkeys(row["commit_sha"] or row["run_id"] for row in found))) > 1:
                raise InputError(f'"{names[0]}" could mean {" or ".join(places[:5])}', remedy="Write more of it.")
            return found
    return []


def _is_named(stored: str | None, name: str) -> bool:
    """Either may be an abbreviated hash, as in the macro is_hash."""
    shorter, longer = sorted((stored or "", name), key=len)
    is_hash = re.fullmatch("[0-9a-f]{7,}", longer) and not re.fullmatch("[0-9]{1,15}", longer)
    return stored == name or bool(is_hash and len(shorter) >= 4 and longer.startswith(shorter))
