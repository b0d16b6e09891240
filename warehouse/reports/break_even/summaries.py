"""The JSON and CSV summaries. Keys say `metal` for any accelerator, so that scripts written for Metal read them."""

import json
from typing import Any

from warehouse.reports.break_even.sweep import Sweep
from warehouse.reports.output import Format, render
from warehouse.rows import Row, Rows


def summary_json(sweep: Sweep, source: str) -> str:
    summary = {
        "source": source,
        "rows": _rows(sweep),
        "metal_summary": [_row(row) | _against_cpu(row) for row in sorted(sweep.speedups, key=_shape_order)],
        "breakeven": {_key(sweep, curve): _break_even(curve) for curve in sweep.curves},
        "shader_library": [json.loads(line) for line in sweep.shader_loads.column("line")],
    }
    return json.dumps(summary, indent=1) + "\n"


def summary_csv(sweep: Sweep) -> str:
    rows = _rows(sweep)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    return render(Rows(columns, [[row.get(column) for column in columns] for row in rows]), Format.CSV)


def _rows(sweep: Sweep) -> list[dict[str, Any]]:
    return [_row(point) for point in sweep.points]


def _shape(point: Row) -> tuple[int, int]:
    """S and n. A size with one factor, or more than two, is all n."""
    factors = point["size"].split("x")
    return (int(factors[0]), int(factors[1])) if len(factors) == 2 else (1, point["elements"])


def _shape_order(point: Row) -> tuple[str, tuple[int, int]]:
    return point["kernel"], _shape(point)


def _row(point: Row) -> dict[str, Any]:
    batches, length = _shape(point)
    params = dict(point["params"])
    row = {
        "kernel": point["kernel"],
        "S": batches,
        "n": length,
        "elements": point["elements"],
        "backend": point["accelerator"],
        "threads": point["threads"],
        "median_s": point["seconds"],
        "ci_lo": point["low_s"],
        "ci_hi": point["high_s"],
        "device_s": 0.0 if point["accelerator"] == "cpu" else point["device_s"],
        "elements_per_s": point["elements_per_s"],
        "reps": point["n"],
        "precision": params.pop("precision", None),
        "peak_rss_mb": point["peak_rss_mb"],
    }
    if params:
        row["params"] = params
    if point["estimator"] != "median":
        row["estimator"] = point["estimator"]
    return row


def _against_cpu(row: Row) -> dict[str, Any]:
    return {
        "speedup_vs_cpu_mt": row["speedup_mt"],
        "speedup_vs_cpu_1t": row["speedup_1t"],
        "cpu_mt_median_s": row["cpu_mt_s"],
        "cpu_1t_median_s": row["cpu_1t_s"],
        "metal_wins_vs_mt": row["verdict_mt"] == "accelerator",
        "cpu_wins_vs_mt": row["verdict_mt"] == "cpu",
        **{key: row[key] for key in ("cpu_mt_threads", "cpu_threads", "cpu_params", "speedup", "verdict")},
    }


def _key(sweep: Sweep, curve: Row) -> str:
    """The kernel's name goes to its only curve, or to its only one on Metal."""
    name = sweep.name_of(curve)
    is_plain = name == "metal" or sweep.curves.column("kernel").count(curve["kernel"]) == 1
    return str(curve["kernel"]) if is_plain else f"{curve['kernel']} [{name}]"


def _break_even(curve: Row) -> dict[str, Any]:
    added = ("accelerator", "params", "wins_from_elements", "crossover_elements", "monotonic", "max_speedup")
    return {
        "smallest_metal_win_elements": curve["smallest_win_elements"],
        "largest_cpu_win_elements": curve["largest_cpu_win_elements"],
        "max_speedup_vs_mt": curve["max_speedup_mt"],
        "n_cases": curve["cases"],
        **{key: curve[key] for key in added},
    }
