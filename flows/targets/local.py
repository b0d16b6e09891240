"""This machine."""

import shutil
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from shlex import quote

from flows.system import locks
from flows.system.process import Sink, run_command
from flows.targets.files import EarlierFile, contained, files_under, fingerprint, matches
from flows.targets.target import Answer, Command, Target
from warehouse.errors import RunError
from warehouse.git import environment_without_repository

QUERY_SECONDS = 60


def command_environment(env: Mapping[str, str], prepend: Mapping[str, str]) -> dict[str, str]:
    """Ours, less git's repository variables, and less Prefect's settings, which hold the server's password."""
    inherited = environment_without_repository()
    merged = {name: value for name, value in inherited.items() if not name.startswith("PREFECT_")} | dict(env)
    # An empty entry would put the current folder on the search path.
    return merged | {name: ":".join(filter(None, [first, merged.get(name)])) for name, first in prepend.items()}


@cache
def machine_name() -> str:
    """Unless a Mac's host name has been set, it is whatever the network calls it. Its Bonjour name stays the same."""
    for key, suffix in (("HostName", ""), ("LocalHostName", ".local")) if sys.platform == "darwin" else ():
        done = subprocess.run(["scutil", "--get", key], stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if not done.returncode and done.stdout.strip():
            return done.stdout.strip() + suffix
    return socket.gethostname()


class LocalTarget(Target):
    python = sys.executable
    poll_seconds = 0.1

    def __init__(self, folder: Path) -> None:
        self.name = machine_name()
        self.folder = folder
        self._before: dict[str, EarlierFile] = {}

    def ask(self, script: str) -> Answer:
        output: list[bytes] = []
        code = run_command(["/bin/sh", "-c", script], output.append, timeout=QUERY_SECONDS)
        if code is None:
            raise RunError(f"`{script.split()[0]}` gave no answer in {QUERY_SECONDS} s")
        return Answer(code, b"".join(output).decode(errors="replace"))

    def try_lock(self, name: str, purpose: str) -> ExitStack | None:
        return locks.try_lock(name, purpose)

    def holders(self, name: str) -> list[str]:
        return locks.holders(name)

    def prepare(self, push: Sequence[str], collect: Sequence[str]) -> None:
        found = (name for pattern in collect for name in matches(self.folder, pattern))
        files = (file for name in found for file in files_under(self.folder, name))
        self._before = {file: EarlierFile(self.folder / file) for file in files}

    def execute(self, command: Command, sink: Sink, on_unfinished: Sink | None = None) -> int | None:
        cwd = self.folder / command.cwd
        if not cwd.is_dir():
            raise RunError(f"the folder {command.cwd!r} does not exist", remedy="Check `cwd`, and the build.")
        env = command_environment(command.env, command.prepend)
        # macOS takes these out of the environment when it starts /bin/sh.
        exports = "".join(f"export {name}={quote(value)}; " for name, value in env.items() if name.startswith("DYLD_"))
        argv = ["/bin/sh", "-c", exports + command.script]
        return run_command(argv, sink, timeout=command.timeout, cwd=cwd, env=env, on_unfinished=on_unfinished)

    def gather(self, patterns: Sequence[str], into: Path) -> dict[str, list[str]]:
        return {
            pattern: [contained(name) for name in matches(self.folder, pattern) if self._copy_new(name, into)]
            for pattern in patterns
        }

    def _copy_new(self, name: str, into: Path) -> bool:
        new = list(filter(self._is_new, files_under(self.folder, name)))
        for file in new:
            if file in self._before:
                self._before[file].refuse_if_appended(self.folder / file, file)
            copy = into / contained(file)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.folder / file, copy)
        return bool(new)

    def _is_new(self, file: str) -> bool:
        return file not in self._before or fingerprint(self.folder / file) != self._before[file].fingerprint
