"""The comparison of any two selectors, and what explains it."""

from warehouse.reports.comparison.causes import LEADING_OPS, causes_of_compared
from warehouse.reports.comparison.query import select_deltas, without_causes
from warehouse.reports.comparison.report import comparison_warnings
from warehouse.reports.dashboard.asking import Answer, Asking, Panel
from warehouse.reports.profile.flame import flame_frames
from warehouse.rows import Rows
from warehouse.selectors import resolve_names

PAIRS = 200
SAMPLED_ROWS = 30

_IN_ORDER = """\
is_primary DESC, list_position(['slower', 'faster', 'unsure', 'same', 'only_a', 'only_b'], verdict),
    abs(delta_pct) DESC NULLS FIRST, series_id_a, series_id_b"""
_DELTAS = f"""\
SELECT suite, backend, host, device, benchmark, params, variant, occurrence, metric, unit, is_primary,
    if(is_primary, 'primary', 'other') AS metrics, runs_a, runs_b, value_a, value_b, delta_pct, ci_low, ci_high,
    verdict, reason, coalesce(series_id_b, series_id_a) AS series_id
FROM compared ORDER BY {_IN_ORDER}"""
_SIDES = """\
SELECT side, run_id, run.suite, run.backend, run.host, run.device, run.commit_sha, subject, dirty, label, op_count,
    if(trigger = 'ingest', parse_filename(source), NULL) AS file
FROM compared_runs JOIN runs AS run USING (run_id) LEFT JOIN commits ON run.commit_sha = commits.commit_sha
ORDER BY side, started_at, run_id"""
_SAMPLED = f"FROM compared ORDER BY {_IN_ORDER} LIMIT {SAMPLED_ROWS}"
_PROFILED = "SELECT run_id FROM explaining_runs('compared_runs', 'compared') WHERE side = $1 ORDER BY run_id"
_OP_STACKS = "WITH picked AS (FROM op_records WHERE run_id IN $1 OR run_id IN $2) FROM flame_stacks('picked', $1, $2)"


def pairs(asking: Asking) -> Answer:
    return {"pairs": asking.panel(f"FROM dashboard_pairs LIMIT {PAIRS}")}


def choices(asking: Asking, kind: str) -> Answer:
    return {"choices": asking.panel("FROM dashboard_choices($1)", kind)}


def compare(asking: Asking, a: str, b: str) -> Answer:
    a, b = _select(asking, a, b)
    comparison = without_causes(asking.database, a, b)
    summary = Rows(list(comparison.summary), [list(comparison.summary.values())])
    asking.keep("sampled", _SAMPLED)
    return {
        "sides": asking.panel(_SIDES),
        "summary": asking.panel("FROM ab_summary($1, $2)", a, b, rows=summary),
        "deltas": asking.panel(_DELTAS + asking.limit),
        "samples": asking.panel("FROM dashboard_samples('sampled')"),
        "warnings": comparison_warnings(comparison),
    }


def explanation(asking: Asking, a: str, b: str, series_id: str) -> Answer:
    """What explains the change in one series or, for no id, in all of them."""
    a, b = _select(asking, a, b)
    if series_id:
        asking.database.query("DELETE FROM compared WHERE series_id_b IS DISTINCT FROM $1", series_id)
        asking.declare("compared", "FROM ab_delta($1, $2) WHERE series_id_b = $3", a, b, series_id)
    causes = causes_of_compared(asking.database)
    if not causes.has_profiles:
        return {}
    for kind in ("ops", "layers", "functions"):
        asking.declare(f"compared_{kind}", f"FROM attributed_{kind}('compared_runs', 'compared')")
    named = Rows(list(causes.named), [list(causes.named.values())]) if causes.named else Rows([], [])
    return {
        "cause": asking.panel("FROM named_cause('compared_ops', 'compared_layers', 'compared_functions')", rows=named),
        "ops": asking.panel(f"FROM leading_ops('compared_ops', 'compared', {LEADING_OPS})", rows=causes.ops),
        "layers": asking.panel(f"FROM compared_layers WHERE is_cause LIMIT {LEADING_OPS}", rows=causes.layers),
        "functions": asking.panel(f"FROM compared_functions WHERE is_cause LIMIT {LEADING_OPS}", rows=causes.functions),
        "flame": _flame(asking, of_ops=bool(causes.ops)),
    }


def _select(asking: Asking, a: str, b: str) -> tuple[str, str]:
    a, b = (resolve_names(text, asking.database, asking.repository) for text in (a, b))
    select_deltas(asking.database, a, b)
    asking.declare("compared_runs", "FROM ab_sides($1, $2)", a, b)
    asking.declare("compared", "FROM ab_delta($1, $2)", a, b)
    return a, b


def _flame(asking: Asking, *, of_ops: bool) -> Panel:
    if not of_ops:
        stacks = asking.panel("FROM scaled_stacks('compared_runs', 'compared')")
    else:
        stacks = asking.panel(_OP_STACKS, *(asking.database.query(_PROFILED, side).column("run_id") for side in "ab"))
    return Panel(stacks.sql, flame_frames(stacks.rows))
