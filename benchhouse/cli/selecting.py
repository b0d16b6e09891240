"""Turns RUN, A and B arguments into selectors for SQL, landing paths on the way."""

import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from benchhouse.cli.terminal import progress, warn_of_diagnostics
from warehouse.known_files import LEAST_BYTES, content_hash_of
from warehouse.loading.landed import runs_with, was_pruned
from warehouse.selectors import resolve_selector, selector_of
from warehouse.store.database import Database

if TYPE_CHECKING:
    from warehouse.readers.input.source import Source

# Libraries read these when they are imported.
_TUNING = {
    # PyArrow imports NumPy, whose idle threads spin.
    "OPENBLAS_NUM_THREADS": "1",
    # Polars then reuses the memory of earlier chunks, whichever thread freed it, which halves the page faults.
    "_RJEM_MALLOC_CONF": "narenas:1,dirty_decay_ms:10000",
    # PyArrow then reuses what Python has freed.
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}


def selector(text: str, database: Database) -> str:
    with _tuned_imports():
        return resolve_selector(text, database, lambda path: _landed(path, database))


def _landed(path: str, database: Database) -> str:
    """Selects the first input that had this content, whatever its flags. A file is found without any reader."""
    is_file = path != "-" and Path(path).is_file()
    argument = _Argument(path, database)
    content = content_hash_of(Path(path), database.home, argument.hash) if is_file else None
    if content and (landed := runs_with(database, content)) and not was_pruned(database, landed[0]):
        return f"input_id={landed[0]['input_id']}"

    from warehouse.loading.flags import Flags
    from warehouse.loading.ingest import Ingestion
    from warehouse.loading.opening import opened
    from warehouse.loading.sources import content_of

    size = Path(path).stat().st_size if is_file else None
    opening = nullcontext(argument.source) if argument.source else opened(path)
    with progress(f"Reading {path}", size) as advance, opening as source:
        source.on_progress = advance
        landed = runs_with(database, content := content or content_of(source))
        if landed and not was_pruned(database, landed[0]):
            return f"input_id={landed[0]['input_id']}"
        with Ingestion(database, Flags()) as ingestion:
            runs = ingestion.ingest(source, content=content, input_id=landed[0]["input_id"] if landed else None)
    database.snapshot.refresh()
    warn_of_diagnostics(runs[0].warnings)
    # The runs of a file that has grown, or shrunk, may have landed with another version of it.
    new = [run for run in runs if run.is_new]
    (last,) = database.query("FROM stored_runs WHERE run_id = $1", (new or runs)[-1].run_id)
    if new or landed:
        return f"input_id={last['input_id']}"
    return selector_of({key: last[key] for key in (("input_id", "commit_sha") if last["commit_sha"] else ("run_id",))})


class _Argument:
    """A path. Once it has been hashed, `source` is what it was read through."""

    def __init__(self, path: str, database: Database) -> None:
        self._path, self._database = path, database
        self.source: Source | None = None

    def hash(self) -> str:
        """A file that has to be hashed is most likely new. Landing it needs imports, which leave other cores free."""
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor() as pool:
            views = pool.submit(self._database.create_views_for, "profiled_runs landed_totals")

            from warehouse.loading.sources import content_of
            from warehouse.readers.input.source import Source
            from warehouse.readers.registry import readers, search_for_cues

            self.source = Source(Path(self._path), self._path)
            content = pool.submit(content_of, self.source)
            readers()
            if self.source.path.stat().st_size >= LEAST_BYTES:
                # If this fails, reading fails again and says why.
                pool.submit(search_for_cues, self.source)
                importlib.import_module("warehouse.loading.ops")
            views.result()
            return content.result()


@contextmanager
def _tuned_imports() -> Iterator[None]:
    """Only for a while, since no benchmark may inherit the settings."""
    added = _TUNING.keys() - os.environ.keys()
    os.environ.update({name: _TUNING[name] for name in added})
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
