"""What the parts of one build share, and panels: the rows of a query, with the SQL that gives them."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from warehouse.reports.dashboard.site import Site
from warehouse.rows import Rows
from warehouse.store.database import Database
from warehouse.store.querying.scanning import text_literal

Panel = dict[str, Any]


class Build:
    def __init__(self, database: Database, site: Site, logs: bool, on_progress: Callable[[float], None]) -> None:
        self.database = database
        self.site = site
        self.logs = logs
        self.on_progress = on_progress
        # A run's error may quote what its command printed.
        self.select_all = "SELECT *" if logs else "SELECT * EXCLUDE (error)"
        stamps = database.query("FROM dashboard_stamps")
        self.run_stamps, self.place_stamps, self.suite_stamps = (
            dict(zip(stamps.column(key), stamps.column(stamp), strict=True))
            for key, stamp in (("run_id", "run_stamp"), ("place", "place_stamp"), ("suite", "suite_stamp"))
        )

    def ask(self, sql: str, *parameters: Any) -> Panel:
        return panel(self.database.query(sql, *parameters), sql, *parameters)

    def ask_each(self, column: str, sql: str, keys: Sequence[str], *parameters: Any) -> dict[str, Panel]:
        """A panel for each key, from one query. `$1` is a list of keys, and `column` says which key a row is for."""
        rows = self.database.query(sql, keys, *parameters)
        index = rows.columns.index(column)
        groups: dict[str, list[Sequence[Any]]] = {key: [] for key in keys}
        for row in rows.values:
            groups[row[index]].append(row)
        return {
            key: panel(Rows(rows.columns, group), sql, [key], *parameters, without=column)
            for key, group in groups.items()
        }

    def file_each(self, kind: str, column: str, sql: str, stamps: Mapping[str, object]) -> dict[str, str]:
        """A file for each key of `stamps`, with its panel from `ask_each`. It is kept while its stamp is the same."""

        def write(stale: list[str]) -> dict[str, str]:
            return {key: self.site.add_data(kind, asked) for key, asked in self.ask_each(column, sql, stale).items()}

        return self.site.once_each(write, {key: (kind, key, stamp) for key, stamp in stamps.items()})


def panel(rows: Rows, sql: str, *parameters: Any, without: str = "") -> Panel:
    columns = list(zip(*rows.values, strict=True)) or [()] * len(rows.columns)
    return {
        "sql": written_out(sql, *parameters),
        "columns": {name: _plain(cells) for name, cells in zip(rows.columns, columns, strict=True) if name != without},
    }


def rows_of(asked: Panel) -> Iterable[dict[str, Any]]:
    return Rows(list(asked["columns"]), list(zip(*asked["columns"].values(), strict=True)))


def written_out(sql: str, *parameters: Any) -> str:
    """The query as a user would type it."""
    return re.sub(r"\$(\d)", lambda found: _literal(parameters[int(found[1]) - 1]), sql)


def _literal(value: str | int | list[str]) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return text_literal(value) if isinstance(value, str) else str(value)


def _plain(value: Any) -> Any:
    """Times become Unix seconds, and maps lists of pairs, since a script's object cannot have every key."""
    if isinstance(value, float):
        return float(f"{value:.9g}")
    if isinstance(value, list | tuple):
        return [item if isinstance(item, str | int) else _plain(item) for item in value]
    if isinstance(value, dict):
        return [[key, _plain(item)] for key, item in value.items()]
    return int(value.timestamp()) if isinstance(value, datetime) else value
