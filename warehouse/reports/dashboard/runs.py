"""Every run's fields, and the results and logs of the runs that people are likely to open."""

from collections import defaultdict
from functools import partial
from typing import Any

from warehouse.reports.dashboard.build import Build
from warehouse.reports.text import readable

NEWEST_LISTED = 2000
NEWEST_DETAILED = 200
NEWEST_FAILED = 50
SKIPPED_LINES = 50
LOG_BYTES = 64_000

_LISTED = """\
SELECT run_id, started_at, suite, backend, host, device, label, status, commit_sha, branch, result_count, op_count,
    if(trigger = 'ingest', parse_filename(source), NULL) AS file
FROM runs ORDER BY started_at DESC, run_id LIMIT $1"""
_DETAILED = """
(SELECT run_id FROM runs ORDER BY landed_at DESC, started_at DESC, run_id LIMIT $1)
UNION (SELECT run_id FROM dashboard_failures LIMIT $2)
"""
_RESULTS = """\
SELECT run_id, series_id, benchmark, params, occurrence, metric, unit, value, low, high, estimator, n, is_primary
FROM results WHERE run_id IN $1 ORDER BY seq, is_primary DESC, metric"""
_SKIPPED = """\
FROM diagnostics WHERE run_id IN $1
QUALIFY row_number() OVER (PARTITION BY run_id ORDER BY source, line, message) <= $2 ORDER BY ALL"""


def write(build: Build, compared: list[str]) -> str:
    """A run's page is found by the first two characters of its id."""
    detailed = {*build.database.query(_DETAILED, NEWEST_DETAILED, NEWEST_FAILED).column("run_id"), *compared}
    keys = {run_id: ("details", build.run_stamps[run_id]) for run_id in sorted(detailed)}
    details = build.site.once_each(partial(_details, build), keys)
    stamps = defaultdict(list)
    for run_id, stamp in sorted(build.run_stamps.items()):
        stamps[run_id[:2]].append(stamp)
    sql = f"{build.select_all}, run_id[:2] AS id_start FROM runs WHERE id_start IN $1 ORDER BY run_id"
    return build.site.add_data(
        "runs",
        {
            "listed": build.site.add_data("listed", build.ask(_LISTED, NEWEST_LISTED)),
            "total": build.ask("SELECT count(*) AS runs FROM runs"),
            "fields": list(build.file_each("fields", "id_start", sql, stamps).items()),
            "details": list(details.items()),
        },
    )


def _details(build: Build, run_ids: list[str]) -> dict[str, dict[str, str]]:
    results = build.ask_each("run_id", _RESULTS, run_ids)
    files = {run_id: {"results": build.site.add_data("results", results[run_id])} for run_id in run_ids}
    if build.logs:
        logs = _logs(build, run_ids)
        for run_id, skipped in build.ask_each("run_id", _SKIPPED, run_ids, SKIPPED_LINES).items():
            if logs[run_id] or skipped["columns"]["message"]:
                files[run_id]["log"] = build.site.add_data("log", {"logs": logs[run_id], "skipped": skipped})
    return files


def _logs(build: Build, run_ids: list[str]) -> dict[str, list[dict[str, Any]]]:
    logs = defaultdict(list)
    for log in build.database.query("FROM dashboard_logs($1, $2)", run_ids, LOG_BYTES):
        is_cut = log["size"] > len(log["ending"])
        logs[log["run_id"]].append(
            {"source": log["source"], "size": log["size"], "is_cut": is_cut, "text": readable(log["ending"])}
        )
    return logs
