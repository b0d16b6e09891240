"""The morning's questions: findings, suspects, steps and failures."""

from warehouse.reports.comparison.query import explain
from warehouse.reports.dashboard.asking import Answer, Asking

CARDS = 6
FAILURES = 8
# Each takes a comparison of two profiles. Any other step's cause is on the page of its comparison.
STEPS_EXPLAINED = 12

_UNEXPLAINED = """
FROM dashboard_steps(NULL, TRUE) WHERE cause IS NULL AND has_profiles AND measures_time(unit)
ORDER BY state != 'standing', verdict DESC, stepped_at DESC, abs(delta_pct) DESC, series_id LIMIT $1
"""
# For each home, the files of the snapshot that was last asked about, and its causes.
_last_causes: dict[str, tuple[object, list[list[str]]]] = {}


def overview(asking: Asking) -> Answer:
    return {
        "counts": asking.panel("FROM dashboard_counts"),
        "findings": asking.panel("FROM dashboard_findings WHERE is_open"),
        "failures": asking.panel(f"{asking.select_all} FROM dashboard_failures LIMIT {FAILURES}"),
        "reporting": asking.panel("FROM dashboard_reporting"),
    }


def findings(asking: Asking) -> Answer:
    return {"findings": asking.panel("FROM dashboard_findings")}


def suspects(asking: Asking) -> Answer:
    return {"suspects": asking.panel("FROM dashboard_suspects")}


def standing(asking: Asking) -> Answer:
    asking.keep("steps", "FROM dashboard_steps(NULL, TRUE)")
    return {
        "cards": asking.panel(f"FROM dashboard_cards('steps', {CARDS})"),
        "states": asking.panel("SELECT state, count(*) AS steps FROM steps GROUP BY state ORDER BY state"),
    }


def changes(asking: Asking) -> Answer:
    return {"steps": asking.panel("FROM dashboard_steps(NULL, FALSE)")}


def causes(asking: Asking) -> Answer:
    """The causes of the newest steps that have profiles and no finding, as a series id, a run id and the cause."""
    database = asking.database
    files, named = _last_causes.get(database.home, (None, []))
    if files != database.snapshot.active:
        named = []
        for step in database.query(_UNEXPLAINED, STEPS_EXPLAINED):
            if cause := explain(database, step["selector_a"], step["selector_b"], step).text:
                named.append([step["series_id"], step["run_id"], cause])
        _last_causes[database.home] = database.snapshot.active, named
    return {"causes": named}
