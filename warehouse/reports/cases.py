"""Names and figures of benchmark cases, as the comparison and history reports show them."""

import re
from collections.abc import Mapping
from typing import Any

from warehouse.rows import Rows

Row = dict[str, Any]

_PLACE = ("suite", "backend", "host", "device")


def percent(value: float | None) -> str:
    if value is None:
        return "from zero"
    return f"{value:+.{2 if abs(value) < 1 else 1 if abs(value) < 1000 else 0}f}%"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def case_name(row: Row) -> str:
    settings = ", ".join(f"{key}={value}" for key, value in row["params"].items())
    return f"{row['benchmark']} [{settings}]" if settings else str(row["benchmark"])


def named(rows: Rows) -> list[Row]:
    """The rows, each with a `name`: its benchmark, and those fields and params that tell it from the others."""
    places = [field for field in _PLACE if len({row[field] for row in rows}) > 1]
    shared: dict[str, set[tuple[str, str]]] = {}
    for row in rows:
        shared.setdefault(row["benchmark"], set(row["params"].items())).intersection_update(row["params"].items())
    with_names: list[Row] = []
    for row in rows:
        settings = {field: row[field] for field in places}
        settings |= {key: value for key, value in row["params"].items() if (key, value) not in shared[row["benchmark"]]}
        name = case_name({"benchmark": row["benchmark"], "params": settings})
        name += f" (occurrence {row['occurrence']})" if row["occurrence"] > 1 else ""
        with_names.append(row | {"name": name if row["is_primary"] else f"{name} ({row['metric']})"})
    return with_names


def short_commit(commit: str) -> str:
    return commit[:10] if re.fullmatch("[0-9a-f]+", commit) else commit


def without_empty_columns(columns: Mapping[str, list[str]]) -> Rows:
    filled = {name: cells for name, cells in columns.items() if any(cells)}
    return Rows(list(filled), list(zip(*filled.values(), strict=True)))
