"""Lands a file, a folder or standard input."""

import tempfile
import uuid
from dataclasses import dataclass, replace

from warehouse.loading import restoring, sources
from warehouse.loading.flags import Flags
from warehouse.loading.landed import runs_with
from warehouse.loading.run import Run
from warehouse.loading.staging import Staging
from warehouse.readers.registry import readers_for
from warehouse.readers.source import Source
from warehouse.rows import Row
from warehouse.store.database import Database
from warehouse.store.landing import Landing

KEPT_SOURCE_BYTES = 10_000_000


@dataclass(frozen=True)
class Ingested:
    """A run in the warehouse. `is_new` is False if the same input had landed before."""

    run_id: str
    source: str
    format: str
    results: int
    ops: int
    skipped: int
    is_new: bool = True
    warnings: tuple[str, ...] = ()


def new_invocation_id() -> str:
    return uuid.uuid4().hex[:16]


def ingest(
    source: Source, database: Database, flags: Flags, invocation_id: str | None = None, *, content: str | None = None
) -> list[Ingested]:
    """Afterwards every run of the source is there, once. `content` is its content hash, if that is known."""
    content = content or sources.content_of(source, flags.format)
    given = flags.run(source.name, content, invocation_id or new_invocation_id())
    runs: list[Ingested] = []
    # A commit is refused if another process lands the same runs first.
    while not runs:
        same_content = runs_with(database, content)
        if not (present := [run for run in same_content if run["input_id"] == given.run_id]):
            runs = _land(source, database, flags, given, twin=same_content[0]["run_id"] if same_content else None)
        elif restoring.is_whole(present):
            runs = [_landed_before(source, run) for run in present]
        else:
            runs = _land_missing(source, database, flags, given, present)
    return runs


def _land(source: Source, database: Database, flags: Flags, given: Run, twin: str | None = None) -> list[Ingested]:
    """`twin` is a run with the same content and other flags."""
    readers = readers_for(source, flags.format)
    files = sources.files_of(source, readers)
    with Landing(database, given.run_id) as landing:
        staging = Staging(landing, given.run_id)
        staging.read(source, readers)
        runs = staging.finish(given)
        small = sum(file.path.stat().st_size for file in files.values()) < KEPT_SOURCE_BYTES
        if (small or flags.keep_source) and not staging.is_private:
            sources.keep(landing, given.run_id, "input", source.name, files)
        if not landing.commit():
            return []

    doubts = _copies_among(database, given.run_id) if len(runs) > 1 else []
    if flags.keep_source and staging.is_private:
        doubts.append("not kept, because it names the model's path and the machine")
    if twin:
        doubts.append(f"same content as run {twin}, with other flags; it will not count as a repeat")
    warnings = (*staging.warnings, *(f"{source.name}: {doubt}" for doubt in doubts))
    return [
        Ingested(
            run.run_id,
            source.name,
            ",".join(run.formats),
            run.result_count,
            run.op_count,
            run.skipped_count,
            warnings=() if run.input_part else warnings,
        )
        for run in runs
    ]


def _land_missing(source: Source, database: Database, flags: Flags, given: Run, present: list[Row]) -> list[Ingested]:
    # Ids follow from the content and the flags, so the runs have the same ones in any warehouse.
    with tempfile.TemporaryDirectory(prefix="benchhouse-") as folder, Database(folder) as scratch:
        runs = _land(source, scratch, flags, given)
        missing = restoring.copy_missing(scratch, database, present, source.name)
    return [] if missing is None else [replace(run, is_new=run.run_id in missing) for run in runs]


def _landed_before(source: Source, run: Row) -> Ingested:
    counts = run["result_count"], run["op_count"], run["skipped_count"]
    return Ingested(run["run_id"], source.name, ",".join(run["formats"]), *counts, is_new=False)


def _copies_among(database: Database, run_id: str) -> list[str]:
    """A file that has grown is other content, so the runs that it had before land a second time."""
    database.snapshot.refresh()
    return [
        f"{row['runs']} of its runs equal runs of an earlier file, and would count as their repeats; "
        f"`benchhouse forget input_id={row['input_id']} --all` removes the earlier file's runs"
        for row in database.query("FROM copied_runs($1)", run_id)
    ]
