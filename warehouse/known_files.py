"""Remembers the content hashes of large files, so that a second report on a log does not read it again.

As in git's index, a file is unchanged while its inode, size and both times are. No program can set the change time.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from warehouse.errors import StoreError
from warehouse.home import Home, local_folder

# Below this, hashing takes about as long as looking the hash up.
LEAST_BYTES = 4 << 20
# A file system may round times to two seconds. A write that soon after the last one would leave no trace.
SETTLED_NS = 2_100_000_000
MOST_ENTRIES = 1000


def content_hash_of(path: Path, home: Home, compute: Callable[[], str]) -> str:
    before = path.stat()
    if before.st_size < LEAST_BYTES or time.time_ns() - before.st_ctime_ns < SETTLED_NS:
        return compute()
    try:
        entry = local_folder(home) / "known-files" / f"{before.st_dev}-{before.st_ino}"
    except StoreError:
        return compute()
    with suppress(OSError, ValueError):
        state, content, _ = entry.read_text().split("\n")
        if state == _state(path, before):
            return content
    content = compute()
    with suppress(OSError):
        if _state(path, path.stat()) == _state(path, before):
            _remember(entry, f"{_state(path, before)}\n{content}\n")
    return content


def _state(path: Path, status: os.stat_result) -> str:
    return ascii((os.path.realpath(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def _remember(entry: Path, text: str) -> None:
    entry.parent.mkdir(exist_ok=True)
    if len(others := list(entry.parent.iterdir())) >= MOST_ENTRIES:
        for other in others:
            other.unlink()
    draft = entry.with_suffix(f".{os.getpid()}")
    draft.write_text(text)
    draft.replace(entry)
