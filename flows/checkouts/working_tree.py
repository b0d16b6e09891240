"""The user's own working tree, and which of its uncommitted changes are edits to the code."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from flows.suite.config import Suite
from flows.suite.jobs import jobs_of
from flows.targets.files import fingerprint, matches
from warehouse.edits import edited_files, edits_hash
from warehouse.home import cache_folder
from warehouse.loading.run import short_hash


@dataclass(frozen=True)
class Edits:
    """A hash of each edited file, by its path. It is false if there is none."""

    files: Mapping[str, str] = field(default_factory=dict)
    any_tracked: bool = field(default=False, compare=False)

    def __bool__(self) -> bool:
        return bool(self.files)

    @property
    def hash(self) -> str | None:
        return short_hash(self.files) if self.files else None

    def followed_by(self, later: "Edits") -> "Edits":
        """The edits of code that was built with these and run with `later`. If they differ, it is like neither."""
        names = sorted({*self.files, *later.files})
        mixed = {name: f"{self.files.get(name)} then {later.files.get(name)}" for name in names}
        return self if self == later else Edits(mixed)


@dataclass
class Watch:
    """The tracked and the untracked files that differed from HEAD as a command began, and later as it ended."""

    changed: tuple[list[str], list[str]]


class WorkingTree:
    """Tells the user's edits from the files that the suite's commands write.

    Nothing says who wrote a file while a command ran. A new untracked file is taken for the command's, until someone
    else changes it. One that was there before is the command's for as long as the command rewrites it every time. A
    tracked file is the command's only if `collect` names it.
    """

    def __init__(self, root: Path, suite_folder: Path, suite: Suite, home: Path) -> None:
        self._root = root
        self._folder = suite_folder
        self._home = home
        self._record = cache_folder() / "written" / f"{short_hash(root)}.json"
        jobs = [job for name in suite.backends for job in jobs_of(suite, name)]
        self._outputs = {p for job in jobs for p in (*job.collect_patterns, *map(job.fill, job.backend.clean))}
        self._redirected = _files_that_get_our_output()
        self.at_start = Edits()
        self.at_start = self.edits()

    def edits(self, watch: Watch | None = None) -> Edits:
        """A `watch` that has just begun or ended saves asking git again."""
        tracked, untracked = watch.changed if watch else self._changed()
        written, outputs = self._written(), self._matching_outputs()
        names = [*tracked, *(name for name in untracked if not _is_under(name, outputs))]
        own = {name for name in names if name in written or _identity(self._root / name) in self._redirected}
        # What was an edit when the flow began stays one, so that its repeats are of the same code.
        before = {name: state for name, state in self.at_start.files.items() if name in own}
        files = before | {name: edits_hash(self._root, [name]) for name in names if name not in own}
        return Edits(files, any_tracked=not files.keys().isdisjoint(tracked))

    @contextmanager
    def watching(self, command: str) -> Iterator[Watch]:
        """Notes the files that are written meanwhile."""
        written, watch = self._written(), Watch(self._changed())
        before = {name: self._state(name) for names in watch.changed for name in names}
        try:
            yield watch
        finally:
            tracked, untracked = watch.changed = self._changed()
            outputs = self._matching_outputs()
            for name in (*untracked, *(name for name in tracked if _is_under(name, outputs))):
                if self._state(name) != before.get(name):
                    written.setdefault(name, command if name in before else None)
                elif written.get(name) == command:
                    del written[name]
            self._remember(
                {name: written[name] for name in (*tracked, *untracked) if name in written}, tracked, outputs
            )

    def _changed(self) -> tuple[list[str], list[str]]:
        edited = edited_files(self._root)
        home = os.path.relpath(self._home, self._root)
        return edited.tracked, [name for name in edited.untracked if not _is_under(name, {home} - {"."})]

    def _matching_outputs(self) -> set[str]:
        found = (name for pattern in self._outputs for name in matches(self._folder, pattern))
        return {os.path.relpath(self._folder / name, self._root) for name in found} - {"."}

    def _state(self, name: str) -> list[int]:
        return list((fingerprint(self._root / name) or ())[:2])

    def _written(self) -> dict[str, str | None]:
        """The files that are as a command left them, each with the command that must keep rewriting it, if any."""
        with suppress(OSError, ValueError):
            record = json.loads(self._record.read_bytes())
            return {name: command for name, (state, command) in record.items() if state == self._state(name)}
        return {}

    def _remember(self, written: Mapping[str, str | None], tracked: list[str], outputs: set[str]) -> None:
        record = {
            name: (self._state(name), command)
            for name, command in written.items()
            if name not in tracked or _is_under(name, outputs)
        }
        # Without the record they only count as edits.
        with suppress(OSError):
            self._record.parent.mkdir(parents=True, exist_ok=True)
            draft = self._record.with_suffix(f".{os.getpid()}")
            draft.write_text(json.dumps(record))
            draft.replace(self._record)


def _is_under(name: str, paths: set[str]) -> bool:
    return bool(paths) and not paths.isdisjoint([name, *map(str, Path(name).parents)])


def _identity(file: Path | int) -> tuple[int, int] | None:
    try:
        status = os.stat(file)  # noqa: PTH116 (it may be a descriptor)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _files_that_get_our_output() -> set[tuple[int, int] | None]:
    """As in `benchhouse run > log` and `benchhouse run | tee log`."""
    files: list[Path | int] = [1, 2]
    # The commands of a pipeline have one parent.
    with suppress(psutil.Error):
        for starter in [psutil.Process(), *psutil.Process().parents()[:2]]:
            for sibling in (starter.parent() or starter).children():
                with suppress(psutil.Error):
                    if sibling.name() == "tee":
                        files += [Path(file.path) for file in sibling.open_files()]
    return set(map(_identity, files)) - {None}
