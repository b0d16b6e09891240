"""Runs a user's SQL, which may only read."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from warehouse.errors import InputError
from warehouse.store.database import Database
from warehouse.store.querying import read_only
from warehouse.store.querying.project_sql import ProjectSql
from warehouse.store.querying.scanning import noticing_damage
from warehouse.store.querying.selector_advice import with_advice

BATCH_ROWS = 5000


class Session:
    """The built-in views and the project's, on a connection whose settings are locked."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.project = ProjectSql(database)
        self._connection = database.connection
        self._earlier = ""
        self._connection.execute("SET python_enable_replacements = false")
        read_only.lock(self._connection)

    def statements(self, script: str) -> list[str]:
        with self._explaining():
            return read_only.admitted(self._connection, script)

    def run(self, statement: str) -> tuple[list[str], Iterator[Sequence[Sequence[Any]]]]:
        """The columns, and the rows in batches as DuckDB produces them. The first batch may be empty."""
        with self._explaining():
            result = self._execute(statement)
            columns = [column[0] for column in result.description]
            # Fetched now, so that most failures come before anything is printed.
            return columns, self._batches(result, result.fetchmany(BATCH_ROWS))

    def write_parquet(self, statement: str, path: Path) -> None:
        with self._explaining():
            self._create_views_for(statement)
            self._connection.sql(statement).write_parquet(os.fspath(path), compression="zstd")

    def _execute(self, statement: str) -> duckdb.DuckDBPyConnection:
        self._create_views_for(statement)
        try:
            return self._connection.execute(statement)
        except duckdb.CatalogException:
            # DuckDB suggests only names that exist.
            self.database.create_all_views()
            return self._connection.execute(statement)

    def _create_views_for(self, statement: str) -> None:
        # A view of the user's own may read `results` without this statement saying so.
        self._earlier = f"{self._earlier} {statement}" if not read_only.is_query(statement) else self._earlier
        self.database.create_views_for(" ".join([statement, self._earlier, *self.project.definitions]))
        self.project.load_for(statement)

    def _batches(self, result: duckdb.DuckDBPyConnection, first: list[Any]) -> Iterator[Sequence[Sequence[Any]]]:
        yield first
        with self._explaining():
            while batch := result.fetchmany(BATCH_ROWS):
                yield batch

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            with noticing_damage(self.database.snapshot.storage):
                yield
        except (duckdb.CatalogException, duckdb.BinderException) as error:
            raise InputError(
                str(error), remedy="`benchhouse sql --views` lists the views and their columns."
            ) from error
        except duckdb.InterruptException as error:
            raise KeyboardInterrupt from error
        except (duckdb.Error, UnicodeError, OverflowError) as error:
            raise with_advice(error, self.database.query) from error
        except RuntimeError as error:
            # How DuckDB passes on Ctrl-C.
            if "interrupted" in str(error):
                raise KeyboardInterrupt from error
            raise
