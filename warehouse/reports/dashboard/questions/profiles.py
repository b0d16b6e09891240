"""Where the time goes in a profile: by op, layer and function, as a flame graph, and thread by thread."""

from warehouse.errors import InputError
from warehouse.reports.dashboard.asking import Answer, Asking, Panel
from warehouse.reports.profile.flame import flame_frames

STRETCHES_AN_OP = 2000

_PROFILED = """\
SELECT run_id, suite, backend, host, device, label, commit_sha, started_at, op_count, skipped_count,
    if(trigger = 'ingest', parse_filename(source), NULL) AS file
FROM runs WHERE status = 'ok' AND op_count > 0"""
_GROUPS = "FROM op_rollup WHERE run_id = $1 AND category != 'function' ORDER BY tot_usec DESC, op, dims, dtypes"
_FUNCTIONS = "FROM function_profile($1) ORDER BY self_pct DESC, total_pct DESC, function"
_STACKS = "WITH picked AS (FROM op_records WHERE run_id = $1) FROM flame_stacks('picked', [$1], [$1])"


def all_profiles(asking: Asking) -> Answer:
    return {"runs": asking.panel(f"{_PROFILED} ORDER BY started_at DESC, run_id")}


def profile(asking: Asking, run_id: str) -> Answer:
    run = asking.panel(f"{_PROFILED} AND run_id = $1", run_id)
    if not run.rows:
        raise InputError(f"no ok run with the id {run_id} has a profile")
    stacks = asking.panel(_STACKS, run_id)
    answer = {
        "run": run,
        "ops": asking.panel("FROM dashboard_ops([$1]) WHERE category != 'function'" + asking.limit, run_id),
        "groups": asking.panel(_GROUPS + asking.limit, run_id),
        "layers": asking.panel("FROM dashboard_layers($1)" + asking.limit, run_id),
        "flame": Panel(stacks.sql, flame_frames(stacks.rows)),
    }
    if asking.database.query("FROM op_totals WHERE run_id = $1 AND category = 'function' LIMIT 1", run_id):
        answer["functions"] = asking.panel(_FUNCTIONS + asking.limit, f"run_id={run_id}")
    if asking.database.query("FROM spans WHERE run_id = $1 LIMIT 1", run_id):
        answer["tracks"] = asking.panel("FROM dashboard_tracks($1)", run_id)
        answer["stretches"] = asking.panel("FROM dashboard_stretches($1, $2)", run_id, STRETCHES_AN_OP)
    return answer
