"""Another machine, through the system's ssh and the user's ssh config."""

import os
import shlex
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from flows.targets.address import ssh_parts
from flows.targets.remote import RemoteTarget, printf_coded
from warehouse.errors import RunError

# No prompts, and a dead connection is noticed within half a minute.
_OPTIONS = ("BatchMode=yes", "ConnectTimeout=20", "ServerAliveInterval=10", "ServerAliveCountMax=3", "LogLevel=ERROR")


class SshTarget(RemoteTarget):
    forwards_input = True

    def __init__(self, address: str, folder: Path, name: str) -> None:
        super().__init__(folder, f".cache/benchhouse/{name}")
        user, self.name, port = ssh_parts(address)
        self._ssh = [
            *shlex.split(os.environ.get("BENCHHOUSE_SSH") or "ssh"),
            "-T",
            *(word for option in _OPTIONS for word in ("-o", option)),
            *(["-p", port] if port else []),
            *(["-l", user] if user else []),
            self.name,
        ]
        if not shutil.which(self._ssh[0]):
            raise RunError(f"{self._ssh[0]} is not installed", remedy="Install the OpenSSH client.")

    def shell(self, script: str) -> list[str]:
        # The login shell reads this first. csh and fish take quotes, line ends, ! and \\ otherwise than sh does.
        return [*self._ssh, f"""sh -c 'eval "$(printf %b "$0")"' ' {printf_coded(script)}'"""]

    def send(self, names: Sequence[str]) -> None:
        with tempfile.TemporaryFile() as bundle:
            with tarfile.open(fileobj=bundle, mode="w") as archive:
                for name in names:
                    archive.add((self.folder / name).resolve(), name, filter=_without_private_folders)
            self._transfer("tar -xmof -", bundle, subprocess.DEVNULL)

    def fetch(self, files: Sequence[str], into: Path) -> None:
        with tempfile.TemporaryFile() as names, tempfile.TemporaryFile() as bundle:
            names.write(b"".join(os.fsencode(f"./{file}") + b"\0" for file in files))
            self._transfer("tar -chf - --null -T -", names, bundle)
            bundle.seek(0)
            wanted = set(files)
            with tarfile.open(fileobj=bundle) as archive:
                # Only what was asked for is written, whatever the archive holds.
                for member in archive:
                    if (name := member.name.removeprefix("./")) in wanted and (data := archive.extractfile(member)):
                        with (into / name).open("wb") as copy:
                            shutil.copyfileobj(data, copy)

    def _transfer(self, script: str, source: IO[bytes], sink: IO[bytes] | int) -> None:
        source.seek(0)
        argv = self.shell(f"cd {shlex.quote(self.remote_folder)} && {script}")
        done = subprocess.run(argv, stdin=source, stdout=sink, stderr=subprocess.PIPE)
        if done.returncode:
            raise self._failure("cannot copy files to or from", done.stderr)


def _without_private_folders(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    return None if Path(member.name).name in (".git", ".benchhouse") else member
