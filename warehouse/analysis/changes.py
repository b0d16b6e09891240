"""The steps in the history of series."""

import json
from collections.abc import Callable
from typing import Any

from warehouse.analysis.series import SeriesChoice, choose_series
from warehouse.analysis.side_lines import runs_on_side_lines
from warehouse.analysis.steps import SHORTEST_SERIES, find_steps
from warehouse.analysis.witnesses import Witnesses
from warehouse.rows import Rows
from warehouse.store.database import Database

_COURSES = """
SELECT
    series_id, place, list(run_position ORDER BY point), list(value ORDER BY point),
    list(coalesce(commit_sha != previous_commit_sha, TRUE) ORDER BY point)
FROM points INNER JOIN run_order USING (run_id) GROUP BY series_id, place
"""
DESCRIBED = """
FROM described_steps('chosen', 'points', $1::JSON::STRUCT(
    series_id TEXT, point BIGINT, value_before DOUBLE, value_after DOUBLE, confidence DOUBLE
)[])
"""


def find_changes(
    database: Database, choice: SeriesChoice | None = None, on_progress: Callable[[float], None] | None = None
) -> Rows:
    """The rows of described_steps, accepted ones included. `on_progress` is told the share that is done."""
    choose_series(database, choice or SeriesChoice())
    return database.query(DESCRIBED, json.dumps(search_steps(database, on_progress)))


def create_steps_table(database: Database, name: str, choice: SeriesChoice) -> None:
    """Puts the rows of `find_changes` in a temporary table. It is empty if no series is chosen."""
    choose_series(database, choice, may_be_empty=True)
    database.query(f"CREATE OR REPLACE TEMP TABLE {name} AS {DESCRIBED}", json.dumps(search_steps(database)))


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
