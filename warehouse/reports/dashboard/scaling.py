"""Speedups by size, and break-even curves."""

from functools import partial
from typing import Any

from warehouse.reports.dashboard.build import Build, rows_of
from warehouse.suite_file import project_aliases

RIVALS = 12
SWEPT_SUITES = 20

_SPEEDUP = {
    "pairs": "SELECT *, size_elements(size) AS elements FROM speedup($1, $2, run_ids := $3)",
    "summary": "FROM speedup_summary($1, $2, run_ids := $3)",
    "unpaired": "FROM speedup_unpaired($1, $2, run_ids := $3)",
}
_CURVES = "FROM break_even_of($1) WHERE run_id IN $2 AND cases - cases_no_baseline > 1"
_POINTS = """\
SELECT run_id, kernel, accelerator, params, size, elements, threads, seconds, cpu_s, cpu_threads, speedup, verdict
FROM sweep_speedups(run_ids := $1) WHERE run_id IN $2 ORDER BY ALL"""
_SWEPT = "SELECT run_id, suite, backend, host, label, commit_sha, started_at FROM runs WHERE run_id IN $1"


def write_speedups(build: Build) -> str:
    rivals = build.ask("FROM dashboard_rivals")
    written = [
        build.site.once(
            partial(_speedup, build, row), "speedup", row, build.suite_stamps[row["suite"]], project_aliases()
        )
        for row in list(rows_of(rivals))[:RIVALS]
    ]
    return build.site.add_data("speedups", {"rivals": rivals, "written": written})


def _speedup(build: Build, rivals: dict[str, Any]) -> dict[str, Any]:
    run_ids = build.database.query("FROM dashboard_newest_runs($1)", rivals["suite"]).column("run_id")
    arguments = rivals["baseline"], rivals["contender"], run_ids
    page = {name: build.ask(sql, *arguments) for name, sql in _SPEEDUP.items()}
    return {"file": build.site.add_data("speedup", page), "has_pairs": bool(page["pairs"]["columns"]["speedup"])}


def write_sweeps(build: Build) -> str:
    suites = list(build.database.query("FROM dashboard_sweeps"))
    sweeps = [
        build.site.once(partial(_sweep, build, row), "sweep", build.suite_stamps[row["suite"]], project_aliases())
        for row in suites[:SWEPT_SUITES]
    ]
    left_out = [row["suite"] for row in suites[SWEPT_SUITES:]]
    return build.site.add_data("sweeps", {"suites": [one for one in sweeps if one["file"]], "left_out": left_out})


def _sweep(build: Build, suite: dict[str, Any]) -> dict[str, str | None]:
    runs = suite["with_rivals"], suite["run_ids"]
    curves = build.ask(_CURVES, *runs)
    if not curves["columns"]["run_id"]:
        return {"suite": suite["suite"], "file": None}
    page = {"curves": curves, "points": build.ask(_POINTS, *runs), "runs": build.ask(_SWEPT, suite["run_ids"])}
    return {"suite": suite["suite"], "file": build.site.add_data("sweep", page)}
