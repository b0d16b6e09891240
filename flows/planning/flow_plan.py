"""The plan of a `benchmark` flow run, whether a command started it, or a schedule, Quick run, a custom run or Retry."""

from dataclasses import replace
from typing import Any

from flows.checkouts.revision import fetch
from flows.lab.suite_lookup import suite_for
from flows.orchestration.launch import command_plan
from flows.orchestration.steps import current_flow_run
from flows.planning.invocation import SIDE_TAG
from flows.planning.pinning import pin, pin_of, pinned_plan
from flows.planning.plan import Plan, make_plan
from flows.planning.request import Request
from flows.planning.selection import PARTIAL_TAG
from flows.suite.jobs import jobs_of
from flows.suite.loading import load_suite
from flows.system.console import warn
from warehouse.home import resolve_home
from warehouse.store.database import Database


def plan_of_flow_run(backends: list[str] | None, ref: str | None, repeats: int | None, label: str | None) -> Plan:
    """A command has made its plan already, so that bad input is refused before a server starts."""
    if plan := command_plan.get():
        return plan
    flow_run = current_flow_run()
    scheduled = flow_run.auto_scheduled and flow_run.run_count == 1
    suite_file = suite_for(flow_run)
    follow = load_suite(suite_file).follow
    pinned = pin_of(flow_run, resolve_home())
    if (ref := (ref or "").strip() or follow) and not pinned:
        fetched = fetch(suite_file.parent, ref)
        if ref == follow and not fetched:
            warn(f"follow = {follow!r} names no remote, so nothing is fetched; write it like origin/main")
    trigger = "schedule" if scheduled else "ui"
    request = Request(
        suite_file, resolve_home(), trigger, tuple(backends or ()), ref, None, repeats, label=label or None
    )
    plan = pinned_plan(request, pinned) if pinned else make_plan(request)
    pin(flow_run, plan)
    if not (scheduled and follow):
        return plan
    measured = [run for run in _measured(plan) if run["flow_run_id"] != str(flow_run.id)]
    if unmeasured := _unmeasured(plan, measured):
        return replace(make_plan(replace(request, backends=unmeasured)), revision=plan.revision)
    return replace(plan, measured_in=measured[0]["invocation_id"])


def _measured(plan: Plan) -> list[dict[str, Any]]:
    """The whole, ok runs at the planned commit, newest first, from flows that measured no other commit."""
    assert plan.revision.commit
    with Database(plan.request.home) as database:
        runs = database.query(
            "FROM runs WHERE suite = $1 AND commit_sha = $2 AND status = 'ok' AND NOT dirty ORDER BY landed_at DESC",
            plan.suite.name,
            plan.revision.commit.sha,
        )
    return [run for run in runs if run["trigger"] != "bisect" and not {SIDE_TAG, PARTIAL_TAG} & run["tags"].keys()]


def _unmeasured(plan: Plan, measured: list[dict[str, Any]]) -> tuple[str, ...]:
    """The backends that lack a run at some point of their matrix."""

    def is_measured(name: str, matrix: dict[str, str]) -> bool:
        backend = plan.suite.backends[name]
        host = None if backend.queue else plan.placements[name].host(None, backend)
        return any(
            (run["backend"], run["matrix"]) == (name, matrix) and host in (None, run["host"]) for run in measured
        )

    return tuple(
        name for name in plan.placements if not all(is_measured(name, job.matrix) for job in jobs_of(plan.suite, name))
    )
