"""What has been measured at a commit already, so that a schedule or a backfill can leave it out."""

from flows.planning.invocation import SIDE_TAG, STEP_TAG
from flows.planning.plan import Plan
from flows.planning.selection import PARTIAL_TAG
from flows.suite.jobs import jobs_of
from warehouse.rows import Row
from warehouse.store.database import Database

_RUNS_AT = """
SELECT runs.*, (SELECT list(benchmark) FROM stored_results WHERE run_id = runs.run_id AND $3) AS names
FROM runs WHERE suite = $1 AND commit_sha IN $2 AND NOT dirty ORDER BY landed_at DESC
"""


def runs_at(database: Database, plan: Plan, shas: list[str]) -> list[Row]:
    """Newest first, and none that was made in turns. A partial run counts if it has the benchmarks that are wanted."""
    patterns = plan.request.benchmarks
    runs = database.query(_RUNS_AT, plan.suite.name, shas, bool(patterns))
    alone = [run for run in runs if run["trigger"] != "bisect" and not {SIDE_TAG, STEP_TAG} & run["tags"].keys()]
    names = sorted({name for run in alone for name in run["names"] or ()})
    fitting = [
        set(database.query("SELECT chosen_names($1::TEXT[], [$2])", names, each).values[0][0]) for each in patterns
    ]

    def has_enough(run: Row) -> bool:
        if PARTIAL_TAG not in run["tags"] or run["status"] != "ok":
            return True
        of_backend = {name for other in alone if other["backend"] == run["backend"] for name in other["names"] or ()}
        return bool(fitting) and all(each and each & of_backend <= set(run["names"] or ()) for each in fitting)

    return [run for run in alone if has_enough(run)]


def unmeasured_backends(plan: Plan, runs: list[Row]) -> tuple[str, ...]:
    """Those that lack one of these runs at some point of their matrix."""

    def is_measured(name: str, matrix: dict[str, str]) -> bool:
        return any((run["backend"], run["matrix"]) == (name, matrix) and plan.measures(run) for run in runs)

    return tuple(
        name for name in plan.placements if not all(is_measured(name, job.matrix) for job in jobs_of(plan.suite, name))
    )
