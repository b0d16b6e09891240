"""An Android phone or board."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from shlex import quote

from flows.targets.files import files_under
from flows.targets.remote import RemoteTarget

ROOT = "/data/local/tmp/benchhouse"


class AdbTarget(RemoteTarget):
    lock_folder = f"{ROOT}-locks"

    def __init__(self, serial: str, folder: Path, name: str) -> None:
        super().__init__(folder, f"{ROOT}/{name}")
        self.name = serial

    def shell(self, script: str) -> list[str]:
        # adb joins its arguments without quoting them, so the script goes as one.
        return ["adb", "-s", self.name, "shell", script]

    def send(self, names: Sequence[str]) -> None:
        # File by file, which follows links such as libggml.so -> libggml.so.0.
        files = [file for name in names for file in files_under(self.folder, name)]
        folders = sorted({f"./{PurePosixPath(file).parent}" for file in files})
        self._for_all("mkdir -p", folders)
        for file in files:
            self._adb("push", str((self.folder / file).resolve()), f"{self.remote_folder}/{file}")
        self._for_all("chmod 755", [f"./{file}" for file in files if os.access(self.folder / file, os.X_OK)])

    def fetch(self, files: Sequence[str], into: Path) -> None:
        for file in files:
            self._adb("pull", f"{self.remote_folder}/{file}", str(into / file))

    def _for_all(self, command: str, paths: Sequence[str], at_once: int = 40) -> None:
        for start in range(0, len(paths), at_once):
            words = " ".join(map(quote, paths[start : start + at_once]))
            self.require(f"cd {quote(self.remote_folder)} && {command} {words}")

    def _adb(self, *arguments: str) -> None:
        done = subprocess.run(["adb", "-s", self.name, *arguments], stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode:
            raise self._failure(f"adb {arguments[0]} failed for", done.stdout + done.stderr)
