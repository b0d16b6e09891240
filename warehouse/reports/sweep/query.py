"""The rows behind a sweep, from sql/marts/sweeps/."""

from dataclasses import dataclass

from warehouse.errors import InputError
from warehouse.reports.cases import job_title
from warehouse.reports.text import counted, first_few
from warehouse.rows import Row, Rows
from warehouse.store.database import Database

_PLACE = ("suite", "backend", "host", "device")


@dataclass(frozen=True)
class Sweep:
    """The rows of the view `sweep`. `keys` are the params that vary, and `by_param` is one of them."""

    rows: Rows
    keys: list[str]
    by_param: str | None
    warnings: list[str]

    def first(self, count: int | None) -> Rows:
        return Rows(self.rows.columns, self.rows.values[:count])

    def by_benchmark(self) -> dict[str, list[Row]]:
        """The rows under a title, which has whatever tells the benchmark from the others."""
        places = [field for field in _PLACE if len(set(self.rows.column(field))) > 1]
        groups: dict[str, list[Row]] = {}
        for row in self.rows:
            again = f"occurrence {row['occurrence']}" if row["occurrence"] > 1 else ""
            about = ", ".join(filter(None, [*(row[field] for field in places), row["variant"], again, row["metric"]]))
            groups.setdefault(f"{row['benchmark']} ({about}, {row['unit']})", []).append(row)
        return groups


def query_sweep(database: Database, selector: str, by_param: str | None) -> Sweep:
    rows = database.query("FROM sweep($1, by_param := $2::TEXT)", selector, by_param)
    if not rows:
        raise InputError(
            "this is no sweep: no benchmark in it has two settings",
            remedy="Settings are params, such as llama-bench's -t 4,8, or a backend's `matrix`. "
            "Each value of a matrix is a run of its own, and `latest` or a label selects them all. "
            "Sizes are no settings, but --by shows how a benchmark scales with one.",
        )
    keys = sorted({key for row in rows for key in (*row["setting"], *row["size"])})
    if by_param is not None and by_param not in keys:
        raise InputError(f"no benchmark here varies in {by_param!r}", remedy=f"Choose one of {', '.join(keys)}.")
    failed = database.query("SELECT DISTINCT backend, matrix FROM failed_runs($1) ORDER BY ALL", selector).values
    return Sweep(rows, keys, by_param, _warnings(rows, [job_title(*job) for job in failed]))


def _warnings(rows: Rows, failed_jobs: list[str]) -> list[str]:
    warnings = [f"runs failed, and are not ranked: {first_few(failed_jobs, 5)}"] if failed_jobs else []
    if unrepeated := sum(source in ("samples", "assumed") for source in rows.column("noise_source")):
        warnings.append(
            f"{counted(unrepeated, 'setting')} measured in one run, with no history;"
            " repeat the sweep to see how settings differ from run to run"
        )
    return warnings
