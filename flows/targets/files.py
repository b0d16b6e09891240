"""Finds files by glob, and tells whether they have been written since."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

Fingerprint = tuple[int, int, int, int]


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
