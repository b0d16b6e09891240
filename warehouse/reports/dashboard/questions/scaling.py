"""Speedups by size, break-even curves, and sweeps over settings."""

from warehouse.reports.dashboard.asking import Answer, Asking
from warehouse.reports.sweep.query import query_sweep
from warehouse.selectors import resolve_names

SWEPT_FILES = 20

_SPEEDUP = {
    "pairs": "SELECT *, size_elements(size) AS elements FROM speedup($1, $2, run_ids := $3)",
    "summary": "FROM speedup_summary($1, $2, run_ids := $3)",
}
_NEWEST = """
SELECT list_sort(flatten(list(run_ids))), list_sort(flatten(list(with_rivals))) FROM dashboard_size_sweeps
"""
_OF_ONE_RUN = "SELECT [$1], list_sort(list(DISTINCT cpu_run_id)) FROM sweep_neighbours WHERE run_id = $1"
_CURVES = "FROM break_even_of($1::TEXT[]) WHERE run_id IN $2::TEXT[] AND cases - cases_no_baseline > 1"
_POINTS = """\
SELECT run_id, kernel, accelerator, params, size, elements, threads, seconds, cpu_s, cpu_threads, speedup, verdict
FROM sweep_speedups(run_ids := $1) WHERE run_id IN $2 ORDER BY ALL"""
_SWEPT = """\
SELECT run_id, suite, backend, host, label, commit_sha, started_at FROM runs WHERE run_id IN $1
ORDER BY started_at DESC, run_id"""


def rivals(asking: Asking) -> Answer:
    return {"rivals": asking.panel("FROM dashboard_rivals")}


def speedup(asking: Asking, suite: str, baseline: str, contender: str) -> Answer:
    run_ids = _newest_runs(asking, suite)
    return {name: asking.panel(sql, baseline, contender, run_ids) for name, sql in _SPEEDUP.items()}


def unpaired(asking: Asking, suite: str, baseline: str, contender: str) -> Answer:
    run_ids = _newest_runs(asking, suite)
    return {"unpaired": asking.panel("FROM speedup_unpaired($1, $2, run_ids := $3)", baseline, contender, run_ids)}


def _newest_runs(asking: Asking, suite: str) -> list[str]:
    return asking.database.query("FROM dashboard_newest_runs($1)", suite).column("run_id")


def crossovers(asking: Asking, run_id: str) -> Answer:
    """The break-even curves of one run or, for no id, of each backend's newest."""
    ((run_ids, rivals),) = asking.database.query(*((_OF_ONE_RUN, run_id) if run_id else (_NEWEST,))).values
    curves = asking.panel(_CURVES, rivals or [], run_ids or [])
    if not (swept := sorted(set(curves.rows.column("run_id")))):
        return {"curves": curves}
    return {"curves": curves, "points": asking.panel(_POINTS, rivals, swept), "runs": asking.panel(_SWEPT, swept)}


def all_sweeps(asking: Asking) -> Answer:
    return {"sweeps": asking.panel(f"FROM dashboard_sweeps({SWEPT_FILES})")}


def sweep(asking: Asking, selector: str, by_param: str) -> Answer:
    selector = resolve_names(selector, asking.database, asking.repository)
    found = query_sweep(asking.database, selector, by_param or None)
    sql = "FROM sweep($1, by_param := $2)" if by_param else "FROM sweep($1)"
    return {
        "settings": asking.panel(sql + asking.limit, selector, by_param, rows=found.first(asking.most_rows)),
        "keys": found.keys,
        "warnings": found.warnings,
    }
