"""Names and figures of benchmark cases, as the comparison and history reports show them."""

from collections.abc import Mapping, Sequence
from typing import Any

Row = Mapping[str, Any]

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


def case_names(rows: Sequence[Row]) -> list[str]:
    """Each row's benchmark, with only those fields and params that tell it from the others."""
    places = [field for field in _PLACE if len({row[field] for row in rows}) > 1]
    shared: dict[str, set[tuple[str, str]]] = {}
    for row in rows:
        shared.setdefault(row["benchmark"], set(row["params"].items())).intersection_update(row["params"].items())
    names = []
    for row in rows:
        settings = {field: row[field] for field in places}
        settings |= {key: value for key, value in row["params"].items() if (key, value) not in shared[row["benchmark"]]}
        name = case_name({"benchmark": row["benchmark"], "params": settings})
        name += f" #{row['occurrence']}" if row["occurrence"] > 1 else ""
        names.append(name if row["is_primary"] else f"{name} ({row['metric']})")
    return names
