"""The rows behind a break-even report."""

from collections.abc import Sequence
from dataclasses import dataclass

from warehouse.errors import InputError
from warehouse.reports.text import counted
from warehouse.rows import Row, Rows
from warehouse.store.database import Database

_OF_RUNS = "WHERE is_among(run_id, $1)"
_SETTINGS = "try_cast(string_split(size, 'x') AS DOUBLE[]), accelerator, threads, params, run_id"


@dataclass(frozen=True)
class Sweep:
    """Rows of break_even, sweep_speedups, sweep_points and shader_library_loads, and the names that have no size."""

    curves: Rows
    speedups: Rows
    points: Rows
    shader_loads: Rows
    left_out: list[str]

    def speedups_of(self, curve: Row) -> list[Row]:
        identity = ("run_id", "kernel", "accelerator", "params")
        return [row for row in self.speedups if all(row[field] == curve[field] for field in identity)]

    def name_of(self, curve: Row) -> str:
        """The accelerator, with whatever tells this curve from the kernel's others on it."""
        alike = [row for row in self.curves if all(row[field] == curve[field] for field in ("kernel", "accelerator"))]
        return ", ".join([curve["accelerator"], *differences(curve, alike)])


def differences(row: Row, alike: Sequence[Row]) -> list[str]:
    """The row's params that not all share, and its run if another has the same params."""
    params = row["params"]
    own = [f"{key}={params[key]}" for key in params if any(other["params"].get(key) != params[key] for other in alike)]
    has_twin = any(other["params"] == params and other["run_id"] != row["run_id"] for other in alike)
    return [*own, f"run {row['run_id'][:8]}"] if has_twin else own


def cpu_setting(threads: int | None) -> str:
    return counted(threads, "thread") if threads else ""


def query_sweep(database: Database, selector: str) -> Sweep:
    run_ids = database.query("SELECT run_id FROM selected_runs($1)", selector).column("run_id")
    neighbours = database.query(f"SELECT DISTINCT cpu_run_id FROM sweep_neighbours {_OF_RUNS}", run_ids)
    scope = run_ids, neighbours.column("cpu_run_id")
    speedups = database.query(
        f"FROM sweep_speedups(run_ids := $2) {_OF_RUNS} ORDER BY kernel, elements, {_SETTINGS}", *scope
    )
    with_baselines = list({*run_ids, *filter(None, speedups.column("cpu_run_id"))})
    points = database.query(
        f"FROM sweep_points(run_ids := $1) WHERE elements > 0 ORDER BY kernel, {_SETTINGS}", with_baselines
    )
    if not points:
        raise InputError(
            "this is no size sweep: it has no time with a size",
            remedy="A size is S and n of a kernel sweep, the param `size`, or a number in the name, as in saxpy/1024.",
        )
    left_out = database.query(
        f"SELECT DISTINCT benchmark FROM results {_OF_RUNS} AND is_primary"
        " AND series_id NOT IN (SELECT unnest($2::VARCHAR[])) ORDER BY benchmark",
        run_ids,
        points.column("series_id"),
    )
    return Sweep(
        database.query(f"FROM break_even_of($2) {_OF_RUNS} ORDER BY kernel, accelerator, params, run_id", *scope),
        speedups,
        points,
        database.query(f"FROM shader_library_loads {_OF_RUNS} ORDER BY run_id, position", run_ids),
        left_out.column("benchmark"),
    )
