"""Remembers the exports, reports and dashboards that benchhouse has written, so that they do not count as edits."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from warehouse.home import cache_folder


def note_own_output(path: Path) -> None:
    """Without a cache folder to note it in, it counts as an edit."""
    spelt = os.fsencode(os.path.realpath(path))
    with suppress(OSError):
        (folder := cache_folder() / "outputs").mkdir(parents=True, exist_ok=True)
        (folder / hashlib.sha256(spelt).hexdigest()).write_bytes(spelt)


def own_outputs() -> set[Path]:
    """The noted files and folders that nobody has changed since. The notes of the others are dropped."""
    found = set()
    for note in (cache_folder() / "outputs").glob("*"):
        with suppress(OSError):
            path = Path(os.fsdecode(note.read_bytes()))
            if path.exists() and path.stat().st_mtime_ns <= note.stat().st_mtime_ns:
                found.add(path)
            else:
                note.unlink()
    return found
