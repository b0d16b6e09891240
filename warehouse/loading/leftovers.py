"""Tells the results in a Criterion folder that earlier runs left there from those of the last run.

Criterion never removes a result, so after a filtered `cargo bench`, or one that lost a benchmark, the folder has both.
"""

import math
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise, takewhile
from pathlib import Path

from warehouse.git import ask_git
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
    newest_leftover = max((*_before_a_pause(results), *_before_commit(results, run)), default=0)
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


def _before_commit(results: list[Written], run: Run) -> list[float]:
    """If some were written after the commit was made or checked out, those from before measured other code."""
    if not (results and run.commit_time):
        return []
    made, checked_out, newest = run.commit_time.timestamp(), _checked_out_at(run.commit_sha), results[-1].at
    # git counts whole seconds.
    since = max(made if newest >= made + 1 else 0, checked_out if newest > checked_out > made + 1 else 0)
    return [result.at for result in results if result.at < since]


def _checked_out_at(sha: str | None) -> float:
    """When HEAD came to this commit, or 0 if it is at another. The reflog's own time has the part of a second."""
    moves = re.findall(r"(\w+) HEAD@\{(\d+)", ask_git(Path.cwd(), "reflog", "--date=unix", "--format=%H %gd") or "")
    if not (times := [int(time) for _, time in takewhile(lambda move: move[0] == sha, moves)]):
        return 0
    written = Path(ask_git(Path.cwd(), "rev-parse", "--git-path", "logs/HEAD") or "")
    return written.stat().st_mtime if written.exists() and int(written.stat().st_mtime) == times[-1] else times[-1]


def _landed_before(results: list[Written], database: Database, run: Run) -> set[Written]:
    if len(results) < 2 or not database.snapshot.files("results"):
        return set()
    found = database.query(_LANDED, [result.value for result in results], run.content_hash).values
    landed = {(benchmark, value): at for benchmark, value, at in found}
    # A count may well be measured again. A time with ten digits is not, so it is a copy, whatever its file's age.
    return {
        result
        for result in results
        if (at := landed.get((result.title, result.value))) and (result.at <= at or _has_ten_digits(result.value))
    }


def _has_ten_digits(value: float | None) -> bool:
    return value is not None and not math.isclose(float(f"{value:.9g}"), value, rel_tol=1e-13)
