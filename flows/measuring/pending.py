"""A run on its way into the warehouse: a folder with its logs, the collected files and its fields.

The folder goes once the run has landed. If landing fails it stays, for `benchhouse land`.
"""

import errno
import json
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import TypeVar

from flows.suite.jobs import Job
from flows.targets.files import files_under
from flows.targets.target import Target
from warehouse.errors import InputError, RunError
from warehouse.loading import sources
from warehouse.loading.assembly import RunAssembly
from warehouse.loading.printed import RUN_LOG
from warehouse.loading.run import Run
from warehouse.readers.input.source import Source
from warehouse.readers.records import Diagnostic, Reader
from warehouse.readers.registry import readers, readers_for
from warehouse.store.landing import Landing

BUILD_LOG = "build.log"
COLLECTED = "collected"
_RECORD = "run.json"
_NOTES = "doubts"
# Set aside before the run, and drawn on if the disk is full after it.
_RESERVE = "reserve"
RESERVED_BYTES = 1 << 20

T = TypeVar("T")


@cache
def _filling() -> bytes:
    """Random bytes, since a file system may compress or skip zeros."""
    return os.urandom(RESERVED_BYTES)


@dataclass(frozen=True)
class Collected:
    """A run's fields, and what there is to read.

    `inputs` are files, relative to the pending folder, each with its format or None. `notes` become diagnostics.
    """

    run: Run
    inputs: dict[str, str | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    encoding: str | None = None
    unit: str | None = None
    failure: Exception | None = None


class Pending:
    """A run's folder. `latest` is what would land if nothing more happened, and is final once `is_complete`."""

    def __init__(self, folder: Path, latest: Collected) -> None:
        self.folder = folder
        self.latest = latest
        self.is_complete = False
        self.save_error: OSError | None = None

    @classmethod
    def begin(cls, folder: Path, run: Run) -> "Pending":
        folder.mkdir(parents=True)
        with suppress(OSError):
            (folder / _RESERVE).write_bytes(_filling())
        return cls(folder, Collected(run))

    def note(self, run: Run) -> Run:
        """Remembers the run's fields so far, in case the flow is cancelled before the task returns them."""
        self.latest = Collected(run)
        return run

    def save_in_case_of_kill(self) -> None:
        """Saves the run as killed, so that `benchhouse land` can still land its log if this process is."""
        self._save(Collected(replace(self.latest.run, status="cancelled", error="killed")))

    def complete(self, collected: Collected) -> Collected:
        """Saves it for `benchhouse land`. If the disk is full, the run may still land from memory."""
        self.latest, self.is_complete = collected, True
        try:
            self._save(collected)
        except OSError as error:
            self.save_error = error
        return collected

    def _save(self, collected: Collected) -> None:
        record: dict[str, object] = {"run": asdict(collected.run), "inputs": collected.inputs, _NOTES: collected.notes}
        record |= {"encoding": collected.encoding, "unit": collected.unit}
        text = json.dumps(record, default=datetime.isoformat, indent=1)
        self.with_room(lambda: (self.folder / "draft").write_text(text))
        (self.folder / "draft").replace(self.folder / _RECORD)

    def append_to_log(self, output: bytes) -> None:
        """Adds to the log what a full disk did not take while the command ran."""
        size = (self.folder / RUN_LOG).stat().st_size

        def append() -> None:
            with (self.folder / RUN_LOG).open("r+b") as log:
                log.seek(size)
                log.write(output)

        if output:
            self.with_room(append)

    def with_room(self, write: Callable[[], T]) -> T:
        """Calls `write`. On a full disk it frees the reserve bit by bit, and last moves to the temporary folder."""
        for left in (RESERVED_BYTES - (8 << 10), RESERVED_BYTES - (64 << 10), 0, None):
            try:
                return write()
            except OSError as error:
                if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                    raise
                self._move_away() if left is None else self._keep_in_reserve(left)
        return write()

    def _keep_in_reserve(self, most: int) -> None:
        with suppress(FileNotFoundError):
            os.truncate(self.folder / _RESERVE, min(most, (self.folder / _RESERVE).stat().st_size))

    def _move_away(self) -> None:
        if Path(tempfile.gettempdir()).stat().st_dev != self.folder.stat().st_dev:
            moved = Path(tempfile.mkdtemp(prefix="benchhouse-pending-"))
            shutil.copytree(self.folder, moved, dirs_exist_ok=True)
            shutil.rmtree(self.folder)
            self.folder = moved

    @classmethod
    def load(cls, folder: Path) -> "Pending":
        try:
            record = json.loads((folder / _RECORD).read_text())
            fields = record["run"]
            times = {
                name: datetime.fromisoformat(fields[name]) for name in ("started_at", "commit_time") if fields[name]
            }
            run = Run(**fields | times)
            collected = Collected(run, record["inputs"], record[_NOTES], record.get("encoding"), record.get("unit"))
            return cls(folder, collected)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"this is not a run that a flow has kept ({error})",
                source=str(folder),
                remedy="`benchhouse ingest` lands other files.",
            ) from None

    def gather(self, target: Target, job: Job) -> tuple[list[str], list[str]]:
        """Copies in what the job's `collect` names. Returns the inputs, and the patterns that matched nothing."""
        patterns = job.collect_patterns
        found = self.with_room(lambda: target.gather(list(dict.fromkeys(patterns)), self.folder / COLLECTED))
        # Each pattern is there twice: from the suite's folder, and from `cwd`.
        pairs = zip(patterns, patterns[len(job.backend.collect) :], strict=False)
        matched = {pattern: found[pattern] or found[from_cwd] for pattern, from_cwd in pairs}
        inputs = [part for names in matched.values() for name in names for part in self._inputs_in(name)]
        return inputs, [pattern for pattern, names in matched.items() if not names]

    def _inputs_in(self, name: str) -> list[str]:
        """A folder that is no format of its own stands for the files in it."""
        path = self.folder / COLLECTED / name
        whole = path.is_file() or any(reader.members and reader.members(path) for reader in readers().values())
        parts = [name] if whole else sorted(files_under(self.folder / COLLECTED, name))
        return [f"{COLLECTED}/{part}" for part in parts]


class Parsed:
    """Rows that are written but not yet visible. An input that cannot be read fails the run; the others are kept.

    `new_landing` begins the landing of a run's id.
    """

    def __init__(self, pending: Pending, collected: Collected, new_landing: Callable[[str], Landing]) -> None:
        self._pending = pending
        self._collected = collected
        self.failure: RunError | None = None
        self._used: dict[str, list[Reader]] = {}
        self.errors: dict[str, InputError] = {}
        while not self._read(new_landing):
            pass

    def _read(self, new_landing: Callable[[str], Landing]) -> bool:
        run, inputs = self._collected.run, self._collected.inputs
        self._landing = new_landing(run.run_id)
        try:
            assembly = RunAssembly(self._landing, run.run_id)
            for name, format in inputs.items():
                if name in self.errors:
                    continue
                try:
                    self._used[name] = readers_for(source := self._source(name), format)
                    assembly.read(source, self._used[name])
                except InputError as error:
                    # Part of it may be written already, so start over without it.
                    self.errors[name] = error
                    self._landing.discard()
                    return False
            if RUN_LOG not in inputs and (log := self._source(RUN_LOG)).path.exists():
                assembly.read_printed(log)
            for note in self._collected.notes:
                assembly.add_diagnostic("benchhouse.toml", Diagnostic(note))
            if self.errors and run.status == "ok":
                self.failure = RunError("\n".join(map(str, self.errors.values())))
                run = replace(run, status="failed", error=str(self.failure))
            self.runs = assembly.finish(run)
        except BaseException:
            self._landing.discard()
            raise
        self.warnings = assembly.warnings
        return True

    def land(self) -> None:
        pending, inputs = self._pending, self._collected.inputs
        with self._landing as landing:
            for name in dict.fromkeys([BUILD_LOG, RUN_LOG, *inputs]):
                if (source := self._source(name)).path.exists():
                    role = "log" if name not in inputs else "output" if name == RUN_LOG else "input"
                    sources.keep(landing, self._collected.run.run_id, role, source.name, self._files_of(source, name))
            landing.commit()
        shutil.rmtree(pending.folder, ignore_errors=True)

    def discard(self) -> None:
        self._landing.discard()
        shutil.rmtree(self._pending.folder, ignore_errors=True)

    def _source(self, name: str) -> Source:
        path, collected = self._pending.folder / name, self._collected
        return Source(path, name.removeprefix(f"{COLLECTED}/"), encoding=collected.encoding, unit=collected.unit)

    def _files_of(self, source: Source, name: str) -> dict[str, Source]:
        return sources.files_of(source, self._used.get(name) or list(readers().values()))
