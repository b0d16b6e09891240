"""What ssh and adb have in common: a POSIX shell at the other end, and a connection that may drop."""

import os
import re
import select
import subprocess
import tempfile
import uuid
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from shlex import quote

from flows.system import locks
from flows.system.process import Sink, process_group, run_command
from flows.targets import scripts
from flows.targets.files import EarlierFile, files_under, matches
from flows.targets.target import Answer, Command, Target
from warehouse.errors import RunError
from warehouse.masking import masked

QUERY_SECONDS = 120
_START_MARK = ".benchhouse-start"


class RemoteTarget(Target):
    """A target behind a shell. `folder` is the suite's folder here, and `remote_folder` ours on the target."""

    lock_folder = locks.DEFAULT_FOLDER
    forwards_input = False

    def __init__(self, folder: Path, remote_folder: str) -> None:
        self.folder = folder
        self.remote_folder = remote_folder
        self._pushed: set[str] = set()

    @abstractmethod
    def shell(self, script: str) -> list[str]:
        """The local command that runs the script on the target."""

    @abstractmethod
    def send(self, names: Sequence[str]) -> None: ...

    @abstractmethod
    def fetch(self, files: Sequence[str], into: Path) -> None: ...

    def ask(self, script: str) -> Answer:
        output: list[bytes] = []
        code = self._run(f"({script}\n) 2>&1 </dev/null", output.append, QUERY_SECONDS)
        if code is None:
            raise RunError(f"{self.name} gave no answer in {QUERY_SECONDS} s")
        return Answer(code, b"".join(output).decode(errors="replace").replace("\r\n", "\n"))

    def try_lock(self, name: str, purpose: str) -> ExitStack | None:
        script = scripts.script("hold_lock.sh", folder=self.lock_folder, name=name, holder=locks.signature(purpose))
        with ExitStack() as stack:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            holder = stack.enter_context(process_group(self.shell(script), bufsize=0, **pipes))
            stack.callback(_hang_up, holder)
            said = b""
            while holder.stdout and not (verdict := re.search(rb"benchhouse-lock (held|taken)", said)):
                if not select.select([holder.stdout], [], [], QUERY_SECONDS)[0] or not (
                    more := holder.stdout.read(4096)
                ):
                    raise self._failure("cannot lock", said)
                said += more
            return stack.pop_all() if verdict and verdict[1] == b"held" else None

    def holders(self, name: str) -> list[str]:
        return list(
            filter(None, self.ask(scripts.script("holders.sh", folder=self.lock_folder, name=name)).text.split("\n"))
        )

    def prepare(self, push: Sequence[str], collect: Sequence[str]) -> None:
        names = []
        for pattern in push:
            if not (found := matches(self.folder, pattern)):
                raise RunError(f"there is no {pattern!r} to push", remedy="Check `push`, and the build.")
            names += found
        folder = quote(self.remote_folder)
        self.require(f"rm -rf {folder} && mkdir -p {folder}")
        if names:
            self.send(names)
        self._pushed = {file for name in names for file in files_under(self.folder, name)}
        # Dating all that is there back tells it from what the run writes, whatever the two clocks say.
        self.require(
            f"cd {folder} && find . -type f -exec touch -t 200001010000 {{}} + && touch -t 200001020000 {_START_MARK}"
        )

    def execute(self, command: Command, sink: Sink, on_unfinished: Sink | None = None) -> int | None:
        # Anyone on either machine can read a command line, so where input gets through, secrets go that way.
        hidden = {name: value for name, value in command.env.items() if self.forwards_input and masked(value) != value}
        setup = [
            f"cd {quote(command.cwd)} || exit",
            *(f"export {name}={quote(value)}" for name, value in command.env.items() if name not in hidden),
            *(f'export {name}={quote(first)}"${{{name}:+:${name}}}"' for name, first in command.prepend.items()),
        ]
        script = scripts.script("supervise.sh", folder=self.remote_folder, command="\n".join([*setup, command.script]))
        exports = "".join(f"export {name}={quote(value)};" for name, value in hidden.items())
        if hidden:
            script = f'read -r exports && eval "$(printf %b "$exports")"\n{script}'
        code = None
        try:
            code = self._run(f"({script}\n)", sink, command.timeout, on_unfinished, printf_coded(exports))
        finally:
            # The supervisor ends the command when its input closes, but older adb never tells it.
            if code is None:
                with suppress(RunError):
                    self._run(scripts.script("end_group.sh", folder=self.remote_folder), lambda output: None, 10)
        return code

    def gather(self, patterns: Sequence[str], into: Path) -> dict[str, list[str]]:
        listing = self.require(f"cd {quote(self.remote_folder)} && find . -type f -newer {_START_MARK}")
        with tempfile.TemporaryDirectory() as scratch:
            # Empty stand-ins for the new files, so that globs mean the same as on this machine.
            outline = Path(scratch)
            for line in listing.split("\n"):
                if line.startswith("./") and ".." not in line.split("/") and not line.startswith("./.benchhouse-"):
                    (outline / line).parent.mkdir(parents=True, exist_ok=True)
                    (outline / line).touch()
            found = {pattern: matches(outline, pattern) for pattern in patterns}
            files = {file for names in found.values() for name in names for file in files_under(outline, name)}
        for file in files:
            (into / file).parent.mkdir(parents=True, exist_ok=True)
        if files:
            self.fetch(sorted(files), into)
        for file in sorted(files & self._pushed):
            EarlierFile(self.folder / file).refuse_if_appended(into / file, file)
        return found

    def require(self, script: str) -> str:
        answer = self.ask(script)
        if answer.code:
            raise RunError(f"`{script}` failed on {self.name}: {answer.text.strip()}")
        return answer.text

    def _run(
        self, script: str, sink: Sink, timeout: float | None, on_unfinished: Sink | None = None, first_line: str = ""
    ) -> int | None:
        """Neither ssh nor adb tells its own failure from the command's, so the shell prints the exit code."""
        token = f"benchhouse-exit-{uuid.uuid4().hex}"
        marker = re.compile(rf"{token} (\d+)\r*\n?".encode())
        codes: list[int] = []
        last = b""

        def without_marker(output: bytes) -> None:
            nonlocal last
            if found := marker.search(output):
                codes.append(int(found[1]))
                output = marker.sub(b"", output)
            last = (last + output[-500:])[-500:]
            sink(output)

        greeting = f"{first_line}\nwatch\n".lstrip().encode()
        argv = self.shell(f'{script}\necho "{token} $?"')
        if run_command(argv, without_marker, timeout=timeout, greeting=greeting, on_unfinished=on_unfinished) is None:
            return None
        if not codes:
            raise self._failure("lost the connection to", b"".join(last.strip().splitlines()[-1:]))
        return codes[-1]

    def _failure(self, what: str, said: bytes) -> RunError:
        return RunError(
            f"{what} {self.name}: {said.decode(errors='replace').strip() or 'no message'}",
            remedy=f"Check that `{self.shell('')[0]}` reaches it without a prompt.",
        )


def printf_coded(script: str) -> str:
    """One line without quotes or anything else that a shell treats specially. `printf %b` makes the script of it."""
    return re.sub(rb"[^ -~]|['\"!\\$`]", lambda found: b"\\0%03o" % found[0][0], os.fsencode(script)).decode()


def _hang_up(holder: subprocess.Popen[bytes]) -> None:
    """Waits until the lock is really free, so that the next job does not find it taken."""
    with suppress(OSError, subprocess.TimeoutExpired):
        holder.communicate(b"\n", timeout=5)
