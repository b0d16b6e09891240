"""Tells the results in a Criterion folder that earlier runs left there from those of the last run.

Criterion never removes a result, so after a filtered `cargo bench`, or one that lost a benchmark, the folder has both.
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from warehouse.loading.run import Run
from warehouse.readers.formats.criterion.folder import Written, members, written_results
from warehouse.readers.input.source import Source
from warehouse.store.database import Database

# Between two benchmarks of one run, cargo may start another program, which may prepare its data.
LONGEST_PAUSE_S = 600
_LANDED = """
SELECT benchmark, value, epoch(min(landed_at)) FROM stored_results JOIN stored_runs USING (run_id)
WHERE format = 'criterion' AND is_primary AND value IN (SELECT unnest($1::DOUBLE[]))
    AND content_hash IS DISTINCT FROM $2
GROUP BY ALL
"""


@contextmanager
def without_leftovers(source: Source, database: Database, run: Run) -> Iterator[tuple[Source, list[str]]]:
    """The source less its leftovers, and the names of those benchmarks."""
    results = sorted(written_results(source.path), key=lambda result: result.at) if source.is_folder else []
    newest_leftover = max((*_before_a_pause(results), *_before_commit(results, run.commit_time)), default=0)
    landed = _landed_before(results, database, run)
    leftovers = [result for result in results if result.at <= newest_leftover or result in landed]
    if len(leftovers) in (0, len(results)):
        yield source, []
        return
    left_out = {result.folder.parent for result in leftovers}
    with tempfile.TemporaryDirectory(prefix="benchhouse-") as scratch:
        for file in members(source.path):
            if file.parent.parent not in left_out:
                copy = Path(scratch, file.relative_to(source.path))
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
        yield Source(Path(scratch), source.name), sorted(result.title for result in leftovers)


def _before_a_pause(results: list[Written]) -> Iterator[float]:
    """Warming up and analysing take about as long as sampling does, so a result may take a few times that."""
    return (one.at for one, other in pairwise(results) if other.at - one.at > LONGEST_PAUSE_S + 3 * other.seconds)


def _before_commit(results: list[Written], commit_time: datetime | None) -> list[float]:
    """If some were written after the commit was made, those from before it measured other code."""
    # git counts whole seconds.
    made = commit_time.timestamp() if commit_time else 0
    return [result.at for result in results if result.at < made] if results and results[-1].at >= made + 1 else []


def _landed_before(results: list[Written], database: Database, run: Run) -> set[Written]:
    if len(results) < 2 or not database.snapshot.files("results"):
        return set()
    found = database.query(_LANDED, [result.value for result in results], run.content_hash).values
    landed = {(benchmark, value): at for benchmark, value, at in found}
    return {result for result in results if result.at <= landed.get((result.title, result.value), 0)}
