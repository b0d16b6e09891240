"""Finds files by glob, and tells whether they have been written since."""

import glob
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from warehouse.errors import RunError

Fingerprint = tuple[int, int, int, int]
# Two logs can open alike for a long way, but not this long once there are timings in them.
COMPARED_BYTES = 4 << 20


class EarlierFile:
    """What a file was like before the run."""

    def __init__(self, path: Path) -> None:
        self.fingerprint = fingerprint(path)
        self._beginning = _beginning(path)

    def refuse_if_appended(self, now: Path, name: str) -> None:
        has_grown = self.fingerprint and now.stat().st_size > self.fingerprint[0]
        # Without a digit, the old file held no result: a header, perhaps, which the new one repeats.
        if has_grown and re.search(rb"\d", self._beginning) and _beginning(now).startswith(self._beginning):
            raise RunError(
                f"the run added to {name}, which still holds an earlier run's results",
                remedy=f"Remove it first, in `run`: rm -f {shlex.quote(name)} && ...",
            )


def matches(folder: Path, pattern: str) -> list[str]:
    found = {os.path.normpath(name) for name in glob.glob(pattern, root_dir=folder, recursive=True)}  # noqa: PTH207
    # `**` matches a folder and all inside it too.
    return sorted(name for name in found if not any(str(parent) in found for parent in Path(name).parents))


def files_under(folder: Path, name: str, skip: str = r"\.git|\.benchhouse") -> Iterator[str]:
    """The file `name`, or the files in the folder `name`, less those in subfolders that match `skip`."""
    if (folder / name).is_file():
        yield name
    for parent, folders, files in os.walk(folder / name):
        folders[:] = [child for child in folders if not re.fullmatch(skip, child)]
        prefix = Path(name, os.path.relpath(parent, folder / name))
        yield from (str(prefix / file) for file in files if Path(parent, file).is_file())


def fingerprint(path: Path) -> Fingerprint | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def contained(name: str) -> str:
    """The name for a copy, which must stay inside the folder that it is copied to."""
    return "/".join("__" if part == ".." else part for part in Path(name).parts if part != "/") or "."


def _beginning(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.read(COMPARED_BYTES)
    return b""
