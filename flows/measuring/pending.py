"""A run on its way into the warehouse: a folder with its logs, the collected files and its fields.

The folder goes once the run has landed. If landing fails it stays, for `benchhouse land`.
"""

import json
import shutil
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path

from flows.measuring.uncollected import uncollected
from flows.targets.files import files_under
from warehouse.errors import InputError
from warehouse.loading import sources
from warehouse.loading.run import Run
from warehouse.loading.staging import Staging
from warehouse.readers.records import Diagnostic, Reader
from warehouse.readers.registry import readers, readers_for
from warehouse.readers.source import Source
from warehouse.store.landing import Landing

BUILD_LOG = "build.log"
RUN_LOG = "run.log"
COLLECTED = "collected"
_RECORD = "run.json"


@dataclass
class Pending:
    """`inputs` are the files to read, relative to the folder, each with its format or None."""

    folder: Path
    run: Run
    inputs: dict[str, str | None] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)

    def save(self) -> None:
        record = {"run": asdict(self.run), "inputs": self.inputs, "doubts": self.doubts}
        (self.folder / _RECORD).write_text(json.dumps(record, default=datetime.isoformat, indent=1))

    @classmethod
    def load(cls, folder: Path) -> "Pending":
        try:
            record = json.loads((folder / _RECORD).read_text())
            fields = record["run"]
            times = {
                name: datetime.fromisoformat(fields[name]) for name in ("started_at", "commit_time") if fields[name]
            }
            return cls(folder, Run(**fields | times), record["inputs"], record["doubts"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"this is not a run that a flow has kept ({error})",
                source=str(folder),
                remedy="`benchhouse ingest` lands other files.",
            ) from None

    def add_collected(self, name: str, format: str | None) -> None:
        """A folder that is no format of its own stands for the files in it."""
        path = self.folder / COLLECTED / name
        whole = path.is_file() or any(reader.members and reader.members(path) for reader in readers().values())
        for part in [name] if whole else sorted(files_under(self.folder / COLLECTED, name)):
            self.inputs[f"{COLLECTED}/{part}"] = format

    def source(self, name: str) -> Source:
        return Source(self.folder / name, name.removeprefix(f"{COLLECTED}/"))


class Parsed:
    """Staged rows, not yet visible. An input that cannot be read fails the run; the others are kept."""

    def __init__(self, pending: Pending, home: str) -> None:
        self._pending = pending
        self._used: dict[str, list[Reader]] = {}
        self.errors: dict[str, InputError] = {}
        while not self._stage(home):
            pass

    def _stage(self, home: str) -> bool:
        pending, run = self._pending, self._pending.run
        self._landing = Landing(home, run.run_id)
        try:
            staging = Staging(self._landing, run.run_id)
            for name, format in pending.inputs.items():
                if name in self.errors:
                    continue
                try:
                    self._used[name] = readers_for(source := pending.source(name), format)
                    staging.read(source, self._used[name])
                except InputError as error:
                    # Part of it may be staged already, so start over without it.
                    self.errors[name] = error
                    self._landing.discard()
                    return False
            if RUN_LOG not in pending.inputs and (log := pending.source(RUN_LOG)).path.exists():
                for missing in uncollected(log, staging.benchmarks):
                    staging.doubt(RUN_LOG, missing)
            for doubt in pending.doubts:
                staging.doubt("benchhouse.toml", Diagnostic(doubt))
            if self.errors and run.status == "ok":
                run = replace(run, status="failed", error="\n".join(map(str, self.errors.values())))
            self.runs = staging.finish(run)
        except BaseException:
            self._landing.discard()
            raise
        self.warnings = staging.warnings
        return True

    def land(self) -> None:
        pending = self._pending
        with self._landing as landing:
            for name in dict.fromkeys([BUILD_LOG, RUN_LOG, *pending.inputs]):
                if (source := pending.source(name)).path.exists():
                    role = "log" if name not in pending.inputs else "output" if name == RUN_LOG else "input"
                    sources.keep(landing, pending.run.run_id, role, source.name, self._files_of(source, name))
            landing.commit()
        shutil.rmtree(pending.folder, ignore_errors=True)

    def _files_of(self, source: Source, name: str) -> dict[str, Source]:
        return sources.files_of(source, self._used.get(name) or list(readers().values()))
