"""A DuckDB connection over one snapshot of the warehouse."""

import re
from collections.abc import Callable, Iterable
from types import TracebackType
from typing import Any, Self

import duckdb

from warehouse.home import Home
from warehouse.rows import Rows
from warehouse.store.delta.log import Snapshot
from warehouse.store.querying import catalog, regrouping
from warehouse.store.querying.scanning import connect, list_literal, noticing_damage, scan_of
from warehouse.store.querying.selector_advice import with_advice
from warehouse.store.tables import TABLES

STORED = "stored_"
_LISTS_THE_CATALOG = re.compile(r"\b(show|information_schema|duckdb_\w+|pg_\w+|sqlite_\w+|pragma\w*)\b", re.IGNORECASE)


def stored_view(snapshot: Snapshot, table: str) -> str:
    """The statement that shows a table's files as the view `stored_<table>`."""
    if files := snapshot.files(table):
        body = f"FROM {scan_of(snapshot.storage, files)}"
    else:
        columns = ", ".join(f'NULL::{kind} AS "{name}"' for name, kind in TABLES[table].items())
        body = f"SELECT {columns} WHERE false"
    return f"CREATE OR REPLACE VIEW {STORED}{table} AS {body};"


def aliases_variable() -> str:
    """The statement that hands the project's [aliases] to the view `name_aliases`."""
    from warehouse.suite_file import project_aliases

    aliases = project_aliases()
    return f"SET VARIABLE aliases = map({list_literal(aliases)}, {list_literal(aliases.values())});"


def lists_the_catalog(sql: str) -> bool:
    return bool(_LISTS_THE_CATALOG.search(sql))


def all_names() -> list[str]:
    return [*(STORED + table for table in TABLES), *catalog.definitions()]


class Database:
    """Creates each view when a query first needs it, which keeps short commands short.

    Queries see `snapshot`, and follow it when it is refreshed. `once_created` has what to do after creating a name.
    The rows of the views in `materialized` are worked out once a snapshot, which pays where many queries follow.
    """

    def __init__(self, home: Home | Snapshot = None) -> None:
        self.snapshot = home if isinstance(home, Snapshot) else Snapshot(home)
        self.home = self.snapshot.home
        self.once_created: dict[str, Callable[[duckdb.DuckDBPyConnection], None]] = {}
        self.materialized: set[str] = set()
        self._materialized_at: dict[str, int] = {}
        self._connection: duckdb.DuckDBPyConnection | None = None
        self._seen: set[str] = set()
        self._stored_at: dict[str, int] = {}
        self._regrouped_at: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        self._connection = self._connection or connect(self.snapshot.storage)
        return self._connection

    @property
    def has_shown_tables(self) -> bool:
        return bool(self._stored_at)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self.snapshot.storage.release()

    def query(self, sql: str, *parameters: Any) -> Rows:
        """Runs a query of our own, with `$1`, `$2`, … bound to the parameters."""
        try:
            with noticing_damage(self.snapshot.storage):
                self.create_views_for(sql)
                result = self.connection.execute(sql, parameters or None)
                return Rows([column[0] for column in result.description], result.fetchall())
        except duckdb.InvalidInputException as error:
            # Raised by error() in a macro, for a selector that means nothing or two things.
            raise with_advice(error, self.query) from error

    def create_views_for(self, sql: str) -> None:
        self._create(all_names() if lists_the_catalog(sql) else re.findall(r"\w+", sql.lower()))

    def create_all_views(self) -> None:
        self._create(all_names())

    def _create(self, names: Iterable[str]) -> None:
        with noticing_damage(self.snapshot.storage):
            for table in [table for table, version in self._stored_at.items() if version != self.snapshot.version]:
                self._show(table)
            needed = list(catalog.in_dependency_order(names, set(), leaves={regrouping.VIEW}))
            if regrouping.VIEW in needed and self._regrouped_at != self.snapshot.version:
                if not regrouping.recall(self.connection, self.snapshot):
                    self._create(catalog.references(regrouping.VIEW))
                    regrouping.work_out(self.connection, self.snapshot)
                self._regrouped_at = self.snapshot.version
                self._seen.add(regrouping.VIEW)
            # A name counts as seen only once it exists, so that a query that failed can be asked again.
            for name in needed:
                if name in self.materialized:
                    self._materialize(name)
                elif name not in self._seen:
                    self._define(name)
                self._seen.add(name)

    def _define(self, name: str) -> None:
        if name == "name_aliases":
            self.connection.execute(aliases_variable())
        if name in catalog.definitions():
            self.connection.execute(catalog.definition(name))
            if name in self.once_created:
                self.once_created[name](self.connection)
        elif name.startswith(STORED) and (table := name.removeprefix(STORED)) in TABLES:
            self._show(table)

    def _materialize(self, view: str) -> None:
        if self._materialized_at.get(view) != self.snapshot.version:
            self.connection.execute(f"CREATE OR REPLACE TABLE kept_{view} AS {catalog.query_of(view)}")
            self.connection.execute(f"CREATE OR REPLACE VIEW {view} AS FROM kept_{view}")
            self._materialized_at[view] = self.snapshot.version

    def _show(self, table: str) -> None:
        self.connection.execute(stored_view(self.snapshot, table))
        self._stored_at[table] = self.snapshot.version
