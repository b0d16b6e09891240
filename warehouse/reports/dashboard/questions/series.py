"""The list of series, and for each its points, levels and steps."""

from warehouse.reports.dashboard.asking import Answer, Asking, Keys

_MEASURED = """\
SELECT series_id, place, suite, backend, host, device, label, benchmark, params, variant, occurrence, metric, unit,
    higher_is_better, is_primary, seq, position, run_id, commit_sha, started_at, is_baseline, value
FROM placed_history WHERE series_id IN (SELECT unnest($1))"""
_RUNS = """\
SELECT position, run_id, nullif(selector, run_id) AS selector, invocation_id, flow_run_id, commit_sha, subject, branch,
    dirty, label, started_at, coalesce(run.commit_time, started_at) AS committed_at, is_baseline
FROM dashboard_runs AS run LEFT JOIN commits USING (commit_sha) WHERE place = $1 ORDER BY position"""
_MOVED = "SELECT landed_series_id, min(series_id) AS series_id FROM regrouped_results GROUP BY ALL ORDER BY ALL"


def all_series(asking: Asking) -> Answer:
    return {"series": asking.panel("SELECT * EXCLUDE (place) FROM dashboard_series('placed_history')")}


def moved(asking: Asking) -> Answer:
    """The series that have got another id, as when older runs with fewer params landed later."""
    return {"moved": asking.panel(_MOVED)}


def trends(asking: Asking, ids: Keys) -> dict[str, Answer]:
    asking.keep("measured", _MEASURED, ids)
    asking.keep("points", "FROM dashboard_points('measured')")
    asking.keep("steps", "FROM dashboard_steps($1, FALSE)", ids)
    parts = {
        "series": asking.panels("series_id", ids, "SELECT * EXCLUDE (recent) FROM dashboard_series('measured')"),
        "points": asking.panels("series_id", ids, "FROM points", only="position, value"),
        "levels": asking.panels("series_id", ids, "FROM dashboard_levels('points', 'steps')"),
        "steps": asking.panels("series_id", ids, "FROM steps"),
    }
    places = {name: panel.rows.column("place")[0] for name, panel in parts["series"].items() if panel.rows}
    # All series of a place share the runs behind their points.
    runs = {place: asking.panel(_RUNS, place) for place in dict.fromkeys(places.values())}
    return {
        name: {part: panels[name] for part, panels in parts.items()} | {"runs": runs[place]}
        for name, place in places.items()
    }
