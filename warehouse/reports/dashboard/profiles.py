"""Where the time goes in the newest profiles, and in those of the comparisons."""

from functools import partial

from warehouse.reports.dashboard.build import Build

NEWEST = 12
MOST = 36
GROUPS = 300
STRETCHES_AN_OP = 2000

# Samples that state no time have nothing for this page.
_TIMED = "runs WHERE status = 'ok' AND run_id IN (SELECT run_id FROM op_rollup WHERE tot_usec IS NOT NULL)"
_PROFILED = f"""\
SELECT run_id, suite, backend, host, device, label, commit_sha, started_at, op_count, skipped_count,
    if(trigger = 'ingest', parse_filename(source), NULL) AS file
FROM {_TIMED}
QUALIFY row_number() OVER (ORDER BY started_at DESC, run_id) <= $1 OR list_contains($2::TEXT[], run_id)
ORDER BY started_at DESC, run_id LIMIT $3"""
_GROUPS = """\
SELECT *, count(*) OVER (PARTITION BY run_id) AS groups FROM op_rollup WHERE run_id IN $1
QUALIFY row_number() OVER (PARTITION BY run_id ORDER BY tot_usec DESC, op, dims, dtypes) <= $2
ORDER BY tot_usec DESC, op, dims, dtypes"""


def write(build: Build, compared: list[str]) -> str:
    profiled = build.ask(_PROFILED, NEWEST, compared, MOST)
    run_ids = profiled["columns"]["run_id"]
    # `prune` drops a run's spans and changes nothing else.
    spans = build.database.query("SELECT DISTINCT run_id FROM spans WHERE run_id IN $1::TEXT[]", run_ids)
    traced = set(spans.column("run_id"))
    keys = {run_id: ("profile", build.run_stamps[run_id], run_id in traced) for run_id in run_ids}
    files = build.site.once_each(partial(_profiles, build, traced), keys)
    total = build.ask(f"SELECT count(*) AS runs FROM {_TIMED}")
    return build.site.add_data("profiles", {"runs": profiled, "total": total, "files": list(files.items())})


def _profiles(build: Build, traced: set[str], run_ids: list[str]) -> dict[str, str]:
    ops = build.ask_each("run_id", "FROM dashboard_ops($1)", run_ids)
    groups = build.ask_each("run_id", _GROUPS, run_ids, GROUPS)
    files = {}
    for run_id in run_ids:
        page = {"ops": ops[run_id], "groups": groups[run_id]}
        if run_id in traced:
            page["tracks"] = build.ask("FROM dashboard_tracks($1)", run_id)
            page["stretches"] = build.ask("FROM dashboard_stretches($1, $2)", run_id, STRETCHES_AN_OP)
        files[run_id] = build.site.add_data("profile", page)
    return files
