"""The steps in the history of series, and their acceptance."""

import json
import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from warehouse.analysis.series import SeriesChoice, choose_series
from warehouse.analysis.side_lines import runs_on_side_lines
from warehouse.analysis.steps import SHORTEST_SERIES, find_steps
from warehouse.analysis.witnesses import Witnesses
from warehouse.errors import InputError
from warehouse.rows import Rows
from warehouse.store.database import Database

_COURSES = """
SELECT
    series_id, place, list(run_position ORDER BY point), list(value ORDER BY point),
    list(coalesce(commit_sha != previous_commit_sha, TRUE) ORDER BY point)
FROM points INNER JOIN run_order USING (run_id) GROUP BY series_id, place
"""
# A series can get another id as runs land, so an acceptance is stored under the one that its result landed with.
_LANDED_IDS = "SELECT run_id, series_id, landed_series_id FROM series_results WHERE run_id IN $1"
_DESCRIBED = """
FROM described_steps('chosen', 'points', $1::JSON::STRUCT(
    series_id TEXT, point BIGINT, value_before DOUBLE, value_after DOUBLE, confidence DOUBLE
)[])
"""


def find_changes(
    database: Database, choice: SeriesChoice | None = None, on_progress: Callable[[float], None] | None = None
) -> Rows:
    """The rows of described_steps, accepted ones included. `on_progress` is told the share that is done."""
    choose_series(database, choice or SeriesChoice())
    return database.query(_DESCRIBED, json.dumps(search_steps(database, on_progress)))


def search_steps(database: Database, on_progress: Callable[[float], None] | None = None) -> list[dict[str, Any]]:
    """What described_steps takes as `found`, for the temporary table `chosen`. It leaves the table `points`."""
    points = "CREATE OR REPLACE TEMP TABLE points AS FROM history_points('chosen', $1)"
    database.query(points, runs_on_side_lines(database))
    courses = database.query(_COURSES).values
    witnesses = Witnesses(database)
    found = []
    for done, (series_id, place, run_positions, values, is_new_commit) in enumerate(courses, 1):
        found += [
            {
                "series_id": series_id,
                "point": step.index + 1,
                "value_before": step.before,
                "value_after": step.after,
                "confidence": step.confidence,
            }
            for step in find_steps(values, is_new_commit, witnesses.of(series_id, place, run_positions))
        ]
        if on_progress:
            on_progress(done / len(courses))
    return found


def searched_note(database: Database) -> str:
    """Says what the last `find_changes` could see, so that finding nothing is not taken for a clean history."""
    coverage = database.query("FROM search_coverage('chosen', 'points', $1)", SHORTEST_SERIES)
    ((searched, short, left_out),) = coverage.values
    if not searched and not short:
        return "There is no history yet. Land runs with `benchhouse run` or `benchhouse ingest`."
    note = f"Searched {searched} series."
    if short:
        note += f" {short} more have fewer than the {SHORTEST_SERIES} commits or runs that it takes."
    if left_out:
        note += f" Runs left out as dirty, off the baseline branch or landed twice: {left_out}."
    return note


def decide(database: Database, choice: SeriesChoice, names: list[str], note: str | None, *, is_accepted: bool) -> Rows:
    """Accepts the steps at a commit or run, or takes that back. The first of its `names` that fits is used."""
    from warehouse.store.landing import Landing

    changes = find_changes(database, choice)
    steps = _steps_at(list(changes), names)
    # A whole benchmark name does not also stand for the longer names that hold it.
    if database.query("FROM chosen WHERE benchmark = $1 LIMIT 1", choice.pattern):
        steps = [step for step in steps if step["benchmark"] == choice.pattern]
    places = list(dict.fromkeys(step["commit_sha"] or step["run_id"] for step in steps or changes))
    if not steps:
        known = f"The newest steps are at {', '.join(places[:5])}." if places else "No steps have been found."
        raise InputError(f'no such step starts at "{names[0]}"', remedy=known)
    if len(places) > 1:
        raise InputError(f'"{names[0]}" could mean {" or ".join(places[:5])}', remedy="Write more of it.")
    decision = {"is_accepted": is_accepted, "note": note}
    found = database.query(_LANDED_IDS, [step["run_id"] for step in steps]).values
    landed_ids = {(run_id, series_id): landed_id for run_id, series_id, landed_id in found}
    with Landing(database) as landing:
        landing.add("acceptances", [_acceptance(step, landed_ids) | decision for step in steps])
        landing.commit()
    return Rows(changes.columns, [list((step | decision).values()) for step in steps])


def _acceptance(step: dict[str, Any], landed_ids: dict[tuple[str, str], str]) -> dict[str, Any]:
    return {
        "series_id": landed_ids[step["run_id"], step["series_id"]],
        "run_id": step["run_id"],
        "is_rise": step["value_after"] > step["value_before"],
        "decided_at": datetime.now(UTC),
    }


def _steps_at(steps: list[dict[str, Any]], names: list[str]) -> list[dict[str, Any]]:
    for name in names:
        if found := [step for step in steps if _is_named(step["commit_sha"], name) or _is_named(step["run_id"], name)]:
            return found
    return []


def _is_named(stored: str | None, name: str) -> bool:
    """Either may be an abbreviated hash, as in the macro is_hash."""
    shorter, longer = sorted((stored or "", name), key=len)
    is_hash = re.fullmatch("[0-9a-f]{7,}", longer) and not re.fullmatch("[0-9]{1,15}", longer)
    return stored == name or bool(is_hash and len(shorter) >= 4 and longer.startswith(shorter))
