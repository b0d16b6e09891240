"""The index of series, and for each its points, levels and steps."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from warehouse.analysis.changes import search_steps
from warehouse.analysis.side_lines import runs_on_side_lines
from warehouse.reports.dashboard.build import Build, rows_of, written_out

NEWEST_POINTS = 1000
# Bounds the rows that are held at once.
SERIES_A_QUERY = 250

_STEPS = "CREATE OR REPLACE TEMP TABLE found_steps AS FROM dashboard_steps($1, $2)"
_POINTS = "SELECT series_id, position, value FROM dashboard_points($1, $2)"
_LEVELS = "FROM dashboard_levels('found_steps', $1)"
_OWN_STEPS = "FROM found_steps WHERE series_id IN $1 ORDER BY position DESC"
_RUNS = """\
SELECT place, position, run_id, invocation_id, flow_run_id, commit_sha, branch, dirty, label, started_at, is_baseline
FROM dashboard_runs WHERE status = 'ok' AND place IN $1 ORDER BY position"""

Found = list[dict[str, Any]]


@dataclass(frozen=True)
class Written:
    """Names of files. `steps_sql` holds the statement that makes the table `found_steps`."""

    index: str
    steps_sql: str


def write(build: Build) -> Written:
    """Leaves every series' steps in the temporary table `found_steps`."""
    site, index = build.site, build.ask("FROM dashboard_series")
    keys = {row["series_id"]: ("series", row["series_id"], build.place_stamps[row["place"]]) for row in rows_of(index)}
    made = {series_id: site.recall(*key) for series_id, key in keys.items()}
    stale = [series_id for series_id in keys if made[series_id] is None]
    batches = [stale[start : start + SERIES_A_QUERY] for start in range(0, len(stale), SERIES_A_QUERY)]
    found = defaultdict(list, {series_id: kept["found"] for series_id, kept in made.items() if kept})
    for number, batch in enumerate(batches):
        build.database.query("CREATE OR REPLACE TEMP TABLE chosen AS FROM dashboard_history($1)", batch)
        for step in search_steps(build.database):
            found[step["series_id"]].append(step)
        build.on_progress(0.5 * (number + 1) / len(batches))
    everything = [step for series_id in keys for step in found[series_id]]
    left_out = runs_on_side_lines(build.database)
    build.database.query(_STEPS, json.dumps(everything), left_out)
    for batch in batches:
        points = build.ask_each("series_id", _POINTS, batch, NEWEST_POINTS)
        levels = build.ask_each("series_id", _LEVELS, batch)
        steps = build.ask_each("series_id", _OWN_STEPS, batch)
        for series_id in batch:
            page = {"points": points[series_id], "levels": levels[series_id], "steps": steps[series_id]}
            file = site.add_data("series", page | {"steps_sql": _steps_sql(found[series_id], left_out)})
            made[series_id] = site.remember({"file": file, "found": found[series_id]}, *keys[series_id])
    files = {series_id: kept["file"] for series_id, kept in made.items()}
    # All series of a place share the runs behind their points.
    stamps = {place: build.place_stamps[place] for place in sorted(set(index["columns"]["place"]))}
    places = build.file_each("place", "place", _RUNS, stamps)
    return Written(
        site.add_data("index", {"series": index, "files": files, "places": places}),
        site.add_data("sql", _steps_sql(everything, left_out)),
    )


def _steps_sql(found: Found, left_out: list[str]) -> str:
    note = "-- Steps are searched for outside SQL. This is what the search behind `benchhouse changes` found."
    return f"{note}\n{written_out(_STEPS, json.dumps(found), left_out)}"
