"""Lands a file, a folder or standard input."""

import os
import re
import shutil
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from warehouse.errors import InputError
from warehouse.git import Commit, find_commit
from warehouse.home import Home
from warehouse.loading import sources
from warehouse.loading.run import Run, short_hash
from warehouse.loading.staging import Staging
from warehouse.readers.decoding import storable
from warehouse.readers.registry import reader_named, readers_for
from warehouse.readers.source import Source
from warehouse.readers.values import canonical
from warehouse.store.database import Database
from warehouse.store.landing import Landing

KEPT_SOURCE_BYTES = 10_000_000


@dataclass(frozen=True)
class Flags:
    """What the user says about an input. With its content, they are the run's identity."""

    format: str | None = None
    label: str | None = None
    suite: str | None = None
    backend: str | None = None
    device: str | None = None
    host: str | None = None
    commit: str | None = None
    at: datetime | None = None
    tags: Mapping[str, str] = field(default_factory=dict)
    keep_source: bool = False

    def __post_init__(self) -> None:
        if self.format:
            reader_named(self.format)
        if self.at:
            # One moment is one identity, in whichever zone it was written.
            object.__setattr__(self, "at", self.at.astimezone(UTC) if self.at.tzinfo else self.at.replace(tzinfo=UTC))
        object.__setattr__(self, "tags", canonical(self.tags))
        for text in (*vars(self).values(), *self.tags.keys(), *self.tags.values()):
            if isinstance(text, str) and text != storable(text):
                raise InputError(f"{text!a} is not valid UTF-8", remedy="Check the terminal's encoding.")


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


@contextmanager
def opened(path: str | os.PathLike[str], on_progress: Callable[[int], None] | None = None) -> Iterator[Source]:
    """A source that can be read twice: standard input ("-") and pipes are copied to a scratch file first."""
    place, name = Path(path), storable(os.fspath(path))
    with ExitStack() as stack:
        try:
            if name != "-" and not (name and place.exists()):
                raise InputError("no such file or folder", source=name or '""', remedy="Check the path.")
            if name == "-" or not (place.is_file() or place.is_dir()):
                stream = sys.stdin.buffer if name == "-" else stack.enter_context(place.open("rb"))
                place = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="benchhouse-"))) / "input"
                with place.open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
        except OSError as error:
            raise InputError(f"cannot read it: {error.strerror}", source=name, remedy="Check the path.") from error
        yield Source(place, name, on_progress)


def ingest(
    source: Source,
    home: Home | Database,
    flags: Flags,
    invocation_id: str | None = None,
    *,
    any_flags: bool = False,
    content: str | None = None,
) -> list[Ingested]:
    """Lands the source unless it is there. With `any_flags`, its content being there is enough.

    Many sources land sooner through one Database. `content` is the source's content hash, if it is known.
    """
    if not isinstance(home, Database):
        with Database(home) as database:
            return ingest(source, database, flags, invocation_id, any_flags=any_flags, content=content)
    database = home
    folder_readers = readers_for(source, flags.format) if source.is_folder else []
    files = sources.files_of(source, folder_readers)
    content = content or sources.content_hash(files)
    commit = commit_named(flags.commit)
    if commit:
        flags = replace(flags, commit=commit.sha)
    input_id = short_hash(content, {name: value for name, value in asdict(flags).items() if value})

    known = _landed(database, source, content)
    if input_id in known:
        return known[input_id]
    if any_flags and known:
        return next(iter(known.values()))

    given = Run(
        run_id=input_id,
        invocation_id=invocation_id or new_invocation_id(),
        started_at=flags.at,
        suite=flags.suite,
        backend=flags.backend,
        label=flags.label,
        commit_sha=flags.commit,
        host=flags.host,
        device=flags.device,
        tags=dict(flags.tags),
        source=source.name,
        content_hash=content,
    )
    readers = folder_readers or readers_for(source, flags.format)
    with Landing(database, input_id) as landing:
        staging = Staging(landing, given.run_id)
        staging.read(source, readers)
        runs = staging.finish(given.at(commit) if commit else given)
        small = sum(file.path.stat().st_size for file in files.values()) < KEPT_SOURCE_BYTES
        if (small or flags.keep_source) and not staging.is_private:
            sources.keep(landing, given.run_id, "input", source.name, files)
        if not landing.commit():
            return _landed(database, source, content)[input_id]

    warnings = [describe_diagnostic(**row) for row in staging.diagnostics]
    if flags.keep_source and staging.is_private:
        warnings.append(f"{source.name}: not kept, because it names the model's path and the machine")
    if known:
        twin = next(iter(known.values()))[0].run_id
        warnings.append(f"{source.name}: same content as run {twin}, with other flags; it will not count as a repeat")
    return [
        Ingested(
            run.run_id,
            source.name,
            ",".join(run.formats),
            run.result_count,
            run.op_count,
            run.skipped_count,
            warnings=() if run.input_part else tuple(warnings),
        )
        for run in runs
    ]


def describe_diagnostic(source: str, line: int | None, message: str) -> str:
    return f"{source}:{line}: {message}" if line else f"{source}: {message}"


def commit_named(ref: str | None) -> Commit | None:
    """A hash or a version that git does not know here is stored as it is. HEAD~1 would mean nothing later."""
    commit = find_commit(Path.cwd(), ref) if ref else None
    if ref and not commit and re.search(r"^HEAD$|[~^]|@\{", ref):
        raise InputError(f"git knows no commit {ref!r} here", remedy="Run this in the repository, or give the hash.")
    return commit


def _landed(database: Database, source: Source, content: str) -> dict[str, list[Ingested]]:
    """The runs that have this content, by input, oldest first."""
    database.snapshot.refresh()
    if not database.snapshot.files("runs"):
        return {}
    rows = database.query(
        "SELECT run_id, input_id, formats, result_count, op_count, skipped_count FROM stored_runs "
        "WHERE content_hash = $1 ORDER BY landed_at, input_part",
        content,
    )
    landed: dict[str, list[Ingested]] = {}
    for row in rows:
        counts = row["result_count"], row["op_count"], row["skipped_count"]
        run = Ingested(row["run_id"], source.name, ",".join(row["formats"]), *counts, is_new=False)
        landed.setdefault(row["input_id"], []).append(run)
    return landed
