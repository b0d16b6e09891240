"""Opens what a user names: a file, a folder, a pipe, standard input or a data frame."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Protocol

from warehouse.decoding import storable
from warehouse.errors import InputError
from warehouse.readers.input.source import Source


class DataFrame(Protocol):
    """One of Polars, pandas, Arrow or DuckDB."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


@contextmanager
def opened(
    path: str | os.PathLike[str],
    encoding: str | None = None,
    unit: str | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Iterator[Source]:
    """A source that can be read twice: standard input ("-") and pipes are copied to a scratch file first."""
    place, name = Path(path), storable(os.fspath(path))
    with ExitStack() as stack:
        try:
            if name != "-" and not (name and place.exists()):
                raise InputError("no such file or folder", source=name or '""', remedy="Check the path.")
            if name == "-" or not (place.is_file() or place.is_dir()):
                stream = sys.stdin.buffer if name == "-" else stack.enter_context(place.open("rb"))
                place = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="benchhouse-"))) / "input"
                with place.open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
        except OSError as error:
            raise InputError(f"cannot read it: {error.strerror}", source=name, remedy="Check the path.") from error
        yield Source(place, name, on_progress, encoding, unit)


@contextmanager
def opened_frame(frame: DataFrame) -> Iterator[Source]:
    """The frame as a `table` file in JSON lines, so that it is read, checked and kept like one."""
    import polars as pl
    import pyarrow as pa

    if not hasattr(frame, "__arrow_c_stream__"):
        raise InputError(f"a {type(frame).__name__} cannot be ingested", remedy="Give a path, or a data frame.")
    # pandas passes on the row numbers of a filtered frame, which would become a param.
    rows = pl.DataFrame(pa.table(frame)).select(pl.exclude(r"^__index_level_\d+__$"))
    with tempfile.TemporaryDirectory(prefix="benchhouse-") as scratch:
        rows.write_ndjson(path := Path(scratch, "frame.jsonl"))
        yield Source(path, "data frame")
