"""Writes a file that the user named."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from warehouse.errors import InputError
from warehouse.store.database import Database


@contextmanager
def replacing(output: Path, database: Database) -> Iterator[Path]:
    """A path to write to. If writing fails, the file stays as it was."""
    target = Path(os.path.realpath(output))
    if target.is_relative_to(os.path.realpath(database.snapshot.storage.root)):
        raise InputError("this is inside the warehouse", source=str(output), remedy="Write it somewhere else.")
    partial = target.parent / f".{os.urandom(8).hex()}.partial"
    try:
        if output.exists() and not output.is_file():
            yield output
            return
        partial.touch()
        try:
            yield partial
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"cannot write it: {cause}", source=str(output), remedy="Check the path.") from error
