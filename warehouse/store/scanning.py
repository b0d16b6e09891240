"""Reads data files with DuckDB."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import duckdb

from warehouse.store.errors import DamageError, first_line
from warehouse.store.manifests import verify
from warehouse.store.schema import PARTITION, table_of
from warehouse.store.storage import Storage
from warehouse.store.tables import TABLES

if TYPE_CHECKING:
    import pyarrow as pa

SORT_MEMORY = "300MB"

_UNREADABLE = re.compile(
    rf"/{PARTITION}=\w+/|TProtocolException|don't know what type|ZSTD Decompression|[Pp]arquet file is likely corrupt"
)


def connect(storage: Storage) -> duckdb.DuckDBPyConnection:
    # By default a large query spills into the current folder.
    spill_to = f"{os.environ.get('TMPDIR', '/tmp')}/benchhouse-{os.urandom(8).hex()}"
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": spill_to})
    # Files never change, so their footers can be kept.
    connection.execute(
        "SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false; SET GLOBAL parquet_metadata_cache = true"
    )
    storage.admit(connection)
    return connection


def text_literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def list_literal(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(text_literal, texts))}]::VARCHAR[]"


def scan_of(storage: Storage, paths: Sequence[str]) -> str:
    """The table function that reads these files."""
    # DuckDB takes a path as a glob.
    patterns = (re.sub(r"[*?\[]", r"[\g<0>]", storage.url(path)) for path in paths)
    return f"read_parquet({list_literal(patterns)}, hive_partitioning = false)"


@contextmanager
def noticing_damage(storage: Storage) -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, OSError) as error:
        if not _UNREADABLE.search(first_line(error)):
            raise
        raise DamageError(f"a file cannot be read: {first_line(error)}", source=storage.home) from error


def batches_of(
    storage: Storage, paths: Sequence[str], *, without: Collection[str] = (), only: Collection[str] | None = None
) -> "Iterator[pa.Table]":
    """The rows of one table's files, without some runs or of some only, in bounded memory.

    They are sorted by run, so that a row group's statistics tell a query whether its run is there. Kept files
    stay in their order: their rows are too large to sort.
    """
    import pyarrow as pa

    for path in paths:
        verify(storage, path)
    has_blobs = "BLOB" in TABLES[table_of(paths[0])].values()
    join, run_ids = ("ANTI", without) if only is None else ("SEMI", only)
    query = (
        f"FROM {scan_of(storage, paths)} {join} JOIN (SELECT unnest({list_literal(run_ids)}) AS run_id) USING (run_id) "
        + ("" if has_blobs else "ORDER BY run_id, file_index, file_row_number")
    )
    with connect(storage) as connection:
        connection.execute(f"SET memory_limit = '{SORT_MEMORY}'; SET threads = 1; SET arrow_large_buffer_size = true")
        try:
            with noticing_damage(storage):
                for batch in connection.sql(query).to_arrow_reader(16 if has_blobs else 8192):
                    yield pa.Table.from_batches([batch])
        except duckdb.Error as error:
            raise OSError(first_line(error)) from error
