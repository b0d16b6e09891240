"""Runs a job's build commands, unless a private checkout still has the same build."""

import json
import re
import shutil
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from pathlib import Path

from flows.checkouts.checkout import Checkout
from flows.isolation.guard import Guard
from flows.measuring.commands import build_commands, execute, tool_versions
from flows.suite.jobs import Job
from flows.system.console import CommandLog, say
from flows.targets.files import files_under, fingerprint, matches
from flows.targets.local import LocalTarget, command_environment
from warehouse.errors import RunError
from warehouse.loading.run import short_hash

# These differ from shell to shell and from job to job, and steer no compiler.
_PASSING_VARIABLES = re.compile(
    r"_|(OLD)?PWD|SHLVL|COLUMNS|LINES|DISPLAY|WINDOWID|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|UV_RUN_\w+"
    r"|(TERM|TMUX|SSH|XDG_SESSION|DBUS|BENCHHOUSE|PYTEST|GITHUB|RUNNER|CI_)\w*"
)


def run_build(job: Job, checkout: Checkout, guard: Guard, log_file: Path, *, is_quiet: bool) -> dict[str, str]:
    """Returns the versions of the tools that it used."""
    target = LocalTarget(checkout.folder)
    commands = build_commands(job, guard)
    scripts = [command.script for command in commands]
    versions = tool_versions(scripts, commands[0], target) if commands else {}
    record = checkout.records and _Record(checkout, checkout.records / f"{short_hash(checkout.folder, job.name)}.json")
    environment = command_environment(*job.variables())
    steering = {name: value for name, value in environment.items() if not _PASSING_VARIABLES.fullmatch(name)}
    key = short_hash(scripts, job.backend.clean, steering, versions)
    if record and record.still_holds(key):
        guard.refuse_shared_build()
        say(f"Using the earlier build of {job.title}")
        return versions
    before = record.begin() if record else {}
    for pattern in job.backend.clean:
        _remove(checkout.folder, job.fill(pattern))
    tree = checkout.revision.tree
    with (
        tree.watching(f"build {job.title}") if tree else nullcontext(),
        guard.watching_build(),
        guard.watching_imports() as watched,
        CommandLog(log_file, is_quiet=is_quiet) as log,
    ):
        for command in commands:
            execute("build", command.script, watched(command), target, log)
    if record:
        record.finish(key, before)
    return versions


def _remove(folder: Path, pattern: str) -> None:
    for name in matches(folder, pattern):
        path = folder / name
        place = path.parent.resolve() / path.name
        if folder.resolve() not in place.parents or path.name in ("..", ".git", ".benchhouse", "benchhouse.toml"):
            raise RunError(
                f"`clean` will not remove {place}", remedy="List only build products inside the suite's folder."
            )
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


class _Record:
    """The key of a backend's last build in a checkout, and the files that its builds wrote."""

    def __init__(self, checkout: Checkout, path: Path) -> None:
        self._root = checkout.root
        self._path = path
        self._key: str | None = None
        self._outputs: dict[str, list[int]] = {}
        with suppress(OSError, ValueError):
            self._key, self._outputs = json.loads(path.read_text())

    def still_holds(self, key: str) -> bool:
        # A build that wrote nothing here keeps its outputs where we cannot check them.
        unchanged = (self._state(file) == state for file, state in self._outputs.items())
        return key == self._key and bool(self._outputs) and all(unchanged)

    def begin(self) -> dict[str, list[int]]:
        self._path.unlink(missing_ok=True)
        return self._listing()

    def finish(self, key: str, before: Mapping[str, list[int]]) -> None:
        # An incremental build leaves most of its outputs as the last one wrote them.
        outputs = {f: state for f, state in self._listing().items() if state != before.get(f) or f in self._outputs}
        self._path.write_text(json.dumps([key, outputs]))

    def _listing(self) -> dict[str, list[int]]:
        return {file: self._state(file) for file in files_under(self._root, ".")}

    def _state(self, file: str) -> list[int]:
        # Size and mtime only: making a hard link, as cargo does on every run, changes the rest.
        return list((fingerprint(self._root / file) or ())[:2])
