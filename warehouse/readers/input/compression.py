"""Opens a compressed file by what it holds, whatever it is called."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable
from typing import IO, Any

import filetype


def _open_zstd(file: IO[bytes]) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(file, "zstd")


# Each of these streams raises if the file ends early.
_OPENERS: dict[str, Callable[[Any], Any]] = {"gz": gzip.open, "bz2": bz2.open, "xz": lzma.open, "zst": _open_zstd}


def archive_kind(start: bytes) -> str:
    """The kind of a file that starts with these bytes, such as gz, zip or tar. Empty for text."""
    kind = filetype.archive_match(start)
    return kind.extension if kind else ""


def decompressed(file: "io.BufferedReader[Any]") -> IO[bytes]:
    opener = _OPENERS.get(archive_kind(file.peek()))
    return opener(file) if opener else file
