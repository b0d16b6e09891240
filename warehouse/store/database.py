"""A DuckDB connection over one snapshot of the warehouse."""

import re
from collections.abc import Iterable
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import duckdb

from warehouse.errors import InputError
from warehouse.home import Home, project_folder, resolve_home
from warehouse.rows import Rows
from warehouse.store import catalog
from warehouse.store.log import Snapshot, open_snapshot
from warehouse.store.tables import TABLES

STORED = "stored_"
_LISTS_THE_CATALOG = re.compile(r"\b(show|information_schema|duckdb_\w+|pg_\w+|sqlite_\w+|pragma\w*)\b", re.IGNORECASE)


def text_literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def stored_view(table: str, files: list[str]) -> str:
    """The statement that shows a table's files as the view `stored_<table>`."""
    if files:
        # DuckDB takes a path as a glob.
        paths = ", ".join(text_literal(re.sub(r"[*?\[]", r"[\g<0>]", file)) for file in files)
        body = f"FROM read_parquet([{paths}], hive_partitioning = false)"
    else:
        columns = ", ".join(f'NULL::{kind} AS "{name}"' for name, kind in TABLES[table].items())
        body = f"SELECT {columns} WHERE false"
    return f"CREATE VIEW {STORED}{table} AS {body};"


class Database:
    """Creates each view when a query first needs it, which keeps short commands short."""

    def __init__(self, home: Home = None, *, snapshot: Snapshot | None = None) -> None:
        self.home = resolve_home(home)
        self.snapshot = snapshot or open_snapshot(self.home)
        self._files = self.snapshot.files()
        self._seen: set[str] = set()
        self.connection = duckdb.connect(config={"autoinstall_known_extensions": False})
        self.connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.connection.close()

    def query(self, sql: str, *parameters: Any) -> Rows:
        """Runs a query of our own, with `$1`, `$2`, … bound to the parameters."""
        self.create_views_for(sql)
        try:
            result = self.connection.execute(sql, parameters or None)
            return Rows([column[0] for column in result.description], result.fetchall())
        except duckdb.InvalidInputException as error:
            # Raised by error() in a macro, for a selector that means nothing or two things.
            raise InputError(str(error).removeprefix("Invalid Input Error: ")) from error

    def create_views_for(self, sql: str) -> None:
        if _LISTS_THE_CATALOG.search(sql):
            self.create_all_views()
        self._create(re.findall(r"\w+", sql.lower()))

    def create_all_views(self) -> None:
        self._create([*(STORED + table for table in TABLES), *catalog.definitions()])

    def load_project_sql(self, project: Path | None = None) -> None:
        """Runs the sql/*.sql files beside the project's benchhouse.toml, in name order."""
        project = project or project_folder()
        for path in sorted((project / "sql").glob("*.sql")) if project else []:
            sql = path.read_text(encoding="utf-8-sig", errors="replace")
            self.create_views_for(sql)
            try:
                self.connection.execute(sql)
            except duckdb.Error as error:
                raise InputError(str(error), source=str(path), remedy="Mend the file or move it away.") from error

    def _create(self, names: Iterable[str]) -> None:
        for name in catalog.in_dependency_order(names, self._seen):
            if name in catalog.definitions():
                self.connection.execute(catalog.definition(name))
            elif name.startswith(STORED) and (table := name.removeprefix(STORED)) in TABLES:
                self.connection.execute(stored_view(table, self._files[table]))
