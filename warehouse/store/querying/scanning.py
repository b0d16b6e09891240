"""Reads data files with DuckDB."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import duckdb

from warehouse.store.delta.schema import PARTITION, table_of
from warehouse.store.errors import DamageError, gist
from warehouse.store.locations.storage import Storage
from warehouse.store.tables import TABLES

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
    """The table function that reads these files of one table. A column that a file lacks is NULL."""
    # DuckDB takes a path as a glob.
    patterns = (glob.escape(storage.url(path)) for path in paths)
    columns = ", ".join(
        f"'{name}': {{name: '{name}', type: '{kind}', default_value: NULL}}"
        for name, kind in TABLES[table_of(paths[0])].items()
    )
    return f"read_parquet({list_literal(patterns)}, hive_partitioning = false, schema = MAP {{{columns}}})"


@contextmanager
def noticing_damage(storage: Storage) -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, OSError) as error:
        if not _UNREADABLE.search(gist(error)):
            raise
        raise DamageError(f"a file cannot be read: {gist(error)}", source=storage.home) from error
