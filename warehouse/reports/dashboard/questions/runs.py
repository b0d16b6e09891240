"""The list of runs, and a run's fields, results and logs."""

from warehouse.reports.dashboard.asking import Answer, Asking, Keys
from warehouse.reports.text import readable

SKIPPED_LINES = 50
LOG_BYTES = 64_000

_LISTED = """\
SELECT run_id, started_at, suite, backend, host, device, label, status, commit_sha, branch, result_count, op_count,
    trigger, if(trigger = 'ingest', parse_filename(source), NULL) AS file
FROM runs ORDER BY started_at DESC, run_id"""
_FIELDS = """\
EXCLUDE (aliases, content_hash, input_id, input_part, edits, landed_at, commit_time, commit_depth{}),
    nullif(selector, run_id) AS selector, subject, author
FROM runs
LEFT JOIN (SELECT run_id, selector FROM dashboard_runs) USING (run_id)
LEFT JOIN (SELECT commit_sha, subject, author FROM commits) USING (commit_sha)
WHERE run_id IN $1"""
_RESULTS = """\
SELECT run_id, series_id, benchmark, params, occurrence, metric, unit, value, low, high, estimator, n, is_primary
FROM results WHERE run_id IN $1{}
ORDER BY seq, is_primary DESC, metric"""
_FIRST = "\nQUALIFY row_number() OVER (PARTITION BY run_id ORDER BY seq, is_primary DESC, metric) <= {}"
_SKIPPED = f"""\
FROM diagnostics WHERE run_id IN $1
QUALIFY row_number() OVER (PARTITION BY run_id ORDER BY source, line, message) <= {SKIPPED_LINES} ORDER BY ALL"""


def all_runs(asking: Asking) -> Answer:
    return {"runs": asking.panel(_LISTED)}


def fields(asking: Asking, ids: Keys) -> dict[str, Answer]:
    sql = "SELECT runs.* " + _FIELDS.format("" if asking.logs else ", error")
    return {name: {"run": panel} for name, panel in asking.panels("run_id", ids, sql, ids).items() if panel.rows}


def details(asking: Asking, ids: Keys) -> dict[str, Answer]:
    results = asking.panels("run_id", ids, _RESULTS.format(_FIRST.format(asking.most_rows) * bool(asking.limit)), ids)
    found: dict[str, Answer] = {name: {"results": results[name], "logs": []} for name in ids}
    if asking.logs:
        for name, skipped in asking.panels("run_id", ids, _SKIPPED, ids).items():
            found[name]["skipped"] = skipped
        for log in asking.database.query("FROM dashboard_logs($1, $2)", ids, LOG_BYTES):
            ending = {"text": readable(log["ending"]), "is_cut": log["size"] > len(log["ending"])}
            found[log["run_id"]]["logs"].append({"source": log["source"], "size": log["size"]} | ending)
    return found
