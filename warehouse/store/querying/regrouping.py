"""Keeps the rows of the view `regrouped_results` from one command to the next.

They follow from the stored files alone, and those never change. Nearly every query needs them, and working them out
would double its time.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import duckdb

from warehouse.home import cache_folder
from warehouse.store.delta.log import Snapshot
from warehouse.store.querying import catalog
from warehouse.store.querying.scanning import text_literal

VIEW = "regrouped_results"
_TABLES = ("runs", "results", "commits")
_COLUMNS = ("run_id", "landed_series_id", "series_id", "variant")
# With no rows, DuckDB plans a query as if the view were not in it.
_NO_ROWS = f"SELECT {', '.join(f'NULL::VARCHAR AS {column}' for column in _COLUMNS)} WHERE false"


def recall(connection: duckdb.DuckDBPyConnection, snapshot: Snapshot) -> bool:
    """Shows the kept rows as the view. False if none are kept for this snapshot."""
    with suppress(OSError, duckdb.Error):
        path = _path(snapshot) if snapshot.files("results") else None
        has_rows = path and path.stat().st_size
        _show(connection, f"FROM read_parquet({text_literal(str(path))})" if has_rows else None)
        return True
    return False


def work_out(connection: duckdb.DuckDBPyConnection, snapshot: Snapshot) -> None:
    """Shows and keeps the rows. The views that the definition reads must exist."""
    has_rows = _show(connection, catalog.query_of(VIEW))
    with suppress(OSError, duckdb.Error):
        path = _path(snapshot)
        path.parent.mkdir(parents=True, exist_ok=True)
        for older in path.parent.glob("*.parquet"):
            older.unlink(missing_ok=True)
        draft = path.with_suffix(f".{os.urandom(8).hex()}")
        connection.sql(f"FROM {VIEW}").write_parquet(str(draft)) if has_rows else draft.touch()
        draft.replace(path)


def _show(connection: duckdb.DuckDBPyConnection, query: str | None) -> bool:
    has_rows = bool(query and connection.execute(f"CREATE OR REPLACE TABLE kept_{VIEW} AS {query}").fetchall()[0][0])
    connection.execute(f"CREATE OR REPLACE VIEW {VIEW} AS {f'FROM kept_{VIEW}' if has_rows else _NO_ROWS}")
    return has_rows


def _path(snapshot: Snapshot) -> Path:
    names = [name for name in catalog.in_dependency_order([VIEW], set()) if name in catalog.definitions()]
    sources = [*map(catalog.definition, names), *map(snapshot.files, _TABLES)]
    home, state = (hashlib.sha256(ascii(part).encode()).hexdigest()[:16] for part in (snapshot.home, sources))
    return cache_folder() / "series" / home / f"{state}.parquet"
