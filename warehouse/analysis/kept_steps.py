"""Keeps the steps of each place from one query to the next, in the user's cache folder.

A search of a million results takes many seconds, and a new run changes the steps of one place only.
"""

import hashlib
import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from warehouse.analysis.changes import DESCRIBED, search_steps
from warehouse.analysis.side_lines import runs_on_side_lines
from warehouse.analysis.steps import SHORTEST_SERIES
from warehouse.home import cache_folder, keep_in_cache
from warehouse.rows import Row
from warehouse.store.database import Database
from warehouse.store.querying import catalog

# So few series are searched afresh, which is quicker than finding out what has changed.
FEW_SERIES = 20
# Small places are searched together, up to so many results.
RESULTS_A_SEARCH = 200_000

_CHOSEN = """
CREATE OR REPLACE TEMP TABLE chosen AS
SELECT
    suite, backend, host, device, benchmark, params, occurrence, metric, series_id, position, run_id, invocation_id,
    commit_sha, commit_time, started_at, value, unit, higher_is_better, is_primary, is_baseline, variant
FROM placed_history WHERE {} IN $1 AND is_primary IN $2
"""
_STEPS = f"""
SELECT hex(place) AS place, step.* REPLACE (started_at::TEXT AS started_at), point
FROM ({DESCRIBED}) AS step JOIN points USING (series_id, run_id) JOIN run_order USING (run_id)
"""
# Two threads that want the same steps would each search for them.
_searching = threading.Lock()


def steps_of(database: Database, series_ids: list[str] | None, *, only_primary: bool) -> list[Row]:
    """The rows of found_steps for these series, or for all."""
    kinds = [True] if only_primary else [True, False]
    if series_ids is not None and len(series_ids) <= FEW_SERIES:
        return _searched(database, "series_id", series_ids, kinds) if series_ids else []
    places = list(database.query("FROM place_stamps($1, $2)", SHORTEST_SERIES, runs_on_side_lines(database)))
    with _searching:
        steps = [step for is_primary in kinds for step in _kept_or_searched(database, places, is_primary)]
    wanted = None if series_ids is None else set(series_ids)
    return [step for step in steps if wanted is None or step["series_id"] in wanted]


def _kept_or_searched(database: Database, places: list[Row], is_primary: bool) -> Iterator[Row]:
    folder = cache_folder() / "steps" / _digest(database.home) / ("primary" if is_primary else "other")
    paths = {place["place"]: folder / f"{_digest(place, _method())}.json" for place in places}
    stale = []
    for place in places:
        try:
            yield from json.loads(paths[place["place"]].read_bytes())
        except (OSError, ValueError):
            stale.append(place)
    for batch in _batches(stale):
        steps = _searched(database, "place", batch, [is_primary])
        for name in batch:
            keep_in_cache(paths[name], json.dumps([step for step in steps if step["place"] == name]))
        yield from steps
    with suppress(OSError):
        for outdated in set(folder.glob("*.json")) - set(paths.values()):
            outdated.unlink()


def _batches(places: list[Row]) -> Iterator[list[str]]:
    batch, size = [], 0
    for place in places:
        batch.append(place["place"])
        size += place["size"]
        if size >= RESULTS_A_SEARCH or place is places[-1]:
            yield batch
            batch, size = [], 0


def _searched(database: Database, column: str, values: list[str], kinds: list[bool]) -> list[Row]:
    has_results = database.query(_CHOSEN.format(column), values, kinds).values[0][0]
    found = search_steps(database) if has_results else []
    steps = list(database.query(_STEPS, json.dumps(found))) if found else []
    database.connection.execute("DROP TABLE chosen; DROP TABLE IF EXISTS points")
    return steps


@cache
def _method() -> str:
    """Changes with the code of the search, so that an upgrade searches afresh."""
    sources = [*Path(__file__).parent.glob("*.py"), *catalog.definitions().values()]
    return _digest(*(path.read_bytes() for path in sorted(sources)))


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]
