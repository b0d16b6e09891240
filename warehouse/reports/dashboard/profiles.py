"""Where the time goes in the newest profiles, and in those of the comparisons."""

from warehouse.reports.dashboard.build import Build, rows_of

NEWEST = 12
MOST = 36
GROUPS = 300
STRETCHES_AN_OP = 2000

_PROFILED = """\
SELECT run_id, suite, backend, host, device, label, commit_sha, started_at, op_count
FROM runs WHERE status = 'ok' AND op_count > 0
QUALIFY row_number() OVER (ORDER BY started_at DESC, run_id) <= $1 OR list_contains($2::TEXT[], run_id)
ORDER BY started_at DESC, run_id LIMIT $3"""
_GROUPS = """\
SELECT *, count(*) OVER (PARTITION BY run_id) AS groups FROM op_rollup WHERE run_id IN $1
QUALIFY row_number() OVER (PARTITION BY run_id ORDER BY tot_usec DESC, op, dims, dtypes) <= $2
ORDER BY tot_usec DESC, op, dims, dtypes"""


def write(build: Build, compared: list[str]) -> str:
    profiled = build.ask(_PROFILED, NEWEST, compared, MOST)
    run_ids = [row["run_id"] for row in rows_of(profiled)]
    # `prune` drops a run's spans and changes nothing else.
    traced = build.database.query("SELECT DISTINCT run_id FROM spans WHERE run_id IN $1::TEXT[]", run_ids)
    keys = {run_id: ("profile", build.run_stamps[run_id], (run_id,) in traced.values) for run_id in run_ids}
    files = {run_id: build.site.recall(*key) for run_id, key in keys.items()}
    stale = [run_id for run_id in run_ids if not files[run_id]]
    ops = build.ask_each("run_id", "FROM dashboard_ops($1)", stale)
    groups = build.ask_each("run_id", _GROUPS, stale, GROUPS)
    for run_id in stale:
        page = {"ops": ops[run_id], "groups": groups[run_id]}
        if (run_id,) in traced.values:
            page["tracks"] = build.ask("FROM dashboard_tracks($1)", run_id)
            page["stretches"] = build.ask("FROM dashboard_stretches($1, $2)", run_id, STRETCHES_AN_OP)
        files[run_id] = build.site.remember(build.site.add_data("profile", page), *keys[run_id])
    total = build.ask("SELECT count(*) AS runs FROM runs WHERE status = 'ok' AND op_count > 0")
    return build.site.add_data("profiles", {"runs": profiled, "total": total, "files": list(files.items())})
