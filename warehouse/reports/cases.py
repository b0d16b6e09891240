"""What reports call a benchmark case, a job and the commit of a run."""

from collections.abc import Mapping

from warehouse.reports.text import short_commit
from warehouse.rows import Row, Rows

_PLACE = ("suite", "backend", "host", "device")


def setting_text(params: Mapping[str, str]) -> str:
    return ", ".join(f"{key}={value}" for key, value in params.items())


def case_name(row: Row) -> str:
    settings = setting_text(row["params"])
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
        name += f" ({row['variant']})" if row.get("variant") else ""
        name += f" (occurrence {row['occurrence']})" if row["occurrence"] > 1 else ""
        with_names.append(row | {"name": name if row["is_primary"] else f"{name} ({row['metric']})"})
    return with_names


def job_title(backend: str, matrix: Mapping[str, str]) -> str:
    return backend + "".join(f" {key}={value}" for key, value in matrix.items())


def commit_title(run: Row) -> str:
    return short_commit(run["commit_sha"] or "") + ("+dirty" if run["dirty"] else "")
