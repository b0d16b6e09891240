"""What reports call a benchmark case, a job and the commit of a run."""

from collections.abc import Callable, Mapping
from functools import cache

from warehouse.reports.text import short_commit
from warehouse.rows import Row, Rows

_PLACE = ("suite", "backend", "host", "device")


def setting_text(params: Mapping[str, str]) -> str:
    return ", ".join(f"{key}={value}" for key, value in params.items())


def case_name(row: Row) -> str:
    settings = setting_text(row["params"])
    return f"{row['benchmark']} [{settings}]" if settings else str(row["benchmark"])


def named(rows: Rows) -> list[Row]:
    """The rows, each with its `name` among them."""
    name_of = naming(rows)
    return [row | {"name": name_of(row)} for row in rows]


def naming(rows: Rows) -> Callable[[Row], str]:
    """Names one of the rows by its benchmark, and by those fields and params that tell it from the others."""
    places = [field for field in _PLACE if len(set(rows.column(field))) > 1]
    params_of: dict[str, list[Mapping[str, str]]] = {}
    for benchmark, params in zip(rows.column("benchmark"), rows.column("params"), strict=True):
        params_of.setdefault(benchmark, []).append(params)

    @cache
    def shared(benchmark: str) -> set[tuple[str, str]]:
        first, *others = (params.items() for params in params_of[benchmark])
        return set(first).intersection(*others)

    def name_of(row: Row) -> str:
        settings = {field: row[field] for field in places}
        settings |= {key: value for key, value in row["params"].items() if (key, value) not in shared(row["benchmark"])}
        name = case_name({"benchmark": row["benchmark"], "params": settings})
        name += f" ({row['variant']})" if row.get("variant") else ""
        name += f" (occurrence {row['occurrence']})" if row["occurrence"] > 1 else ""
        return name if row["is_primary"] else f"{name} ({row['metric']})"

    return name_of


def job_title(backend: str, matrix: Mapping[str, str]) -> str:
    return backend + "".join(f" {key}={value}" for key, value in matrix.items())


def commit_title(run: Row) -> str:
    return short_commit(run["commit_sha"] or "") + ("+dirty" if run["dirty"] else "")
