"""Panels: the rows of a query, with the one statement that gives them in the console."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from warehouse.analysis.changes_view import provide_changes
from warehouse.rows import Rows
from warehouse.store.database import Database
from warehouse.store.querying.scanning import text_literal


class Keys(list[str]):
    """The parameter of a query that answers for many things at once. Its SQL keeps `$1`, where a page puts its own."""


@dataclass(frozen=True, eq=False)
class Panel:
    """One that has a `key_column` lacks it in its rows. That and `$1` in its SQL are the key of its answer."""

    sql: str
    rows: Rows
    key_column: str = ""


# Panels, and plain values that are no figures.
Answer = dict[str, Any]


def for_questions(database: Database) -> Database:
    """Sets a connection up for questions. It must not have been queried yet."""
    provide_changes(database)
    database.materialized = {"run_commits", "run_order", "dashboard_runs"}
    return database


class Asking:
    """A connection from `for_questions` at work.

    Without `logs`, no answer has anything that a command printed. `most_rows` cuts the long tables of one run or one
    comparison, for a written site. The refs in selectors are those of `repository`.
    """

    def __init__(
        self, database: Database, *, logs: bool, most_rows: int | None = None, repository: Path | None = None
    ) -> None:
        self.repository = repository
        self.database = database
        self.logs = logs
        self.most_rows = most_rows
        self.limit = f" LIMIT {most_rows}" if most_rows else ""
        # A run's error may quote what its command printed.
        self.select_all = "SELECT *" if logs else "SELECT * EXCLUDE (error)"
        self._tables: dict[str, str] = {}

    def keep(self, name: str, sql: str, *parameters: Any) -> None:
        """Makes a temporary table. A panel that reads it shows its query as a CTE."""
        self.database.query(f"CREATE OR REPLACE TEMP TABLE {name} AS {sql}", *parameters)
        self.declare(name, sql, *parameters)

    def declare(self, name: str, sql: str, *parameters: Any) -> None:
        """Gives the query for a temporary table that other code has made."""
        self._tables[name] = self._standalone(sql, parameters)

    def panel(self, sql: str, *parameters: Any, rows: Rows | None = None) -> Panel:
        """Runs the query, unless its rows, or rows that are worked out from them, are given."""
        found = self.database.query(sql, *parameters) if rows is None else rows
        return Panel(self._standalone(sql, parameters), found)

    def panels(self, column: str, keys: Keys, sql: str, *parameters: Any, only: str = "") -> dict[str, Panel]:
        """A panel for each key, of the rows that have it in `column`. `only` names the columns that a page needs."""
        rows = self.database.query(f"SELECT {column}, {only or f'* EXCLUDE ({column})'} FROM ({sql})", *parameters)
        groups: dict[str, list[Sequence[Any]]] = {key: [] for key in keys}
        for row in rows.values:
            groups[row[0]].append(row[1:])
        shown, columns = self._standalone(sql, parameters), rows.columns[1:]
        return {key: Panel(shown, Rows(columns, group), column) for key, group in groups.items()}

    def _standalone(self, sql: str, parameters: Sequence[Any]) -> str:
        """The query as a user would type it."""
        read = [name for name in self._tables if re.search(rf"(FROM |JOIN |'){name}\b", sql)]
        opening = ",\n".join(f"{name} AS MATERIALIZED ({self._tables[name]})" for name in read)
        written = re.sub(r"\$(\d)", lambda found: _literal(parameters[int(found[1]) - 1]), sql)
        return f"WITH {opening}\n{written}" if read else written


def _literal(value: str | int | list[str] | None) -> str:
    if isinstance(value, list):
        return "$1" if isinstance(value, Keys) else f"[{', '.join(map(_literal, value))}]"
    return text_literal(value) if isinstance(value, str) else "NULL" if value is None else str(value)
