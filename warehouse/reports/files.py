"""Writes a file that the user named: whole or not at all, and never into the warehouse."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from warehouse.errors import InputError
from warehouse.own_outputs import note_own_output
from warehouse.store.database import Database


@contextmanager
def replacing(output: Path, database: Database, *, with_folders: bool = False) -> Iterator[Path]:
    """A path to write to. If writing fails, the file stays as it was."""
    target = Path(os.path.realpath(output))
    if target.is_relative_to(os.path.realpath(database.snapshot.storage.root)):
        raise InputError("this is inside the warehouse", source=str(output), remedy="Write it somewhere else.")
    partial = target.parent / f".{os.urandom(8).hex()}.partial"
    try:
        if output.exists() and not output.is_file():
            yield output
            return
        if with_folders:
            target.parent.mkdir(parents=True, exist_ok=True)
        partial.touch()
        try:
            yield partial
            if target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)
            note_own_output(target)
        finally:
            partial.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = "a file is in the place of its folder" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"cannot write it: {cause or error}", source=str(output), remedy="Check the path.") from error


def write_file(output: Path, content: str | bytes, database: Database) -> None:
    with replacing(output, database, with_folders=True) as path:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
