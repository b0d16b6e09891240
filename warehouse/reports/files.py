"""Writes a report where the user asked for it."""

from pathlib import Path

from warehouse.errors import InputError


def write_file(path: Path, content: str | bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        cause = "a file is in the place of its folder" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"cannot write it: {cause}", source=str(path), remedy="Choose another path.") from error
