"""Which commits a backfill measures, and in which order."""

from flows.bisecting.history import coarse_to_fine
from flows.checkouts.overlay import OVERLAY_TAG
from flows.planning.measured import runs_at, unmeasured_backends
from flows.planning.plan import Plan
from flows.suite.jobs import backends_in_order
from warehouse.reports.backfill import Backfilled
from warehouse.store.database import Database


def due_commits(
    database: Database, plan: Plan, commits: list[str], every: int, most: int | None, *, retry_failed: bool
) -> tuple[dict[str, tuple[str, ...]], Backfilled]:
    """The commits to measure, each with the backends that it lacks, and a count of the others.

    A build or run that has failed would fail again, unless the overlay is another.
    """
    chosen = coarse_to_fine(commits[::-every][::-1])
    runs, result, due = runs_at(database, plan, chosen), Backfilled(), {}
    for sha in chosen:
        own = [run for run in runs if run["commit_sha"] == sha]
        ok = [run for run in own if run["status"] == "ok"]
        failed = [run for run in own if run["failed_command"] and run["tags"].get(OVERLAY_TAG) == plan.overlay.hash]
        untried = unmeasured_backends(plan, ok if retry_failed else ok + failed)
        broken = set(unmeasured_backends(plan, ok)) - set(untried)
        if untried := tuple(name for name in untried if broken.isdisjoint(backends_in_order(plan.suite, [name]))):
            due[sha] = untried
        elif broken:
            result.failed_before += 1
        else:
            result.measured_before += 1
    result.left = len(list(due)[most:]) if most else 0
    return {sha: due[sha] for sha in list(due)[:most]}, result
