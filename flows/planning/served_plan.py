"""The flow behind a served suite: what a schedule, Quick run, a custom run and Retry start."""

import logging
from dataclasses import replace
from typing import Any

from prefect import State, flow
from prefect.states import Completed, Failed

from flows.benchmark import FLOW_NAME, run_suite
from flows.checkouts.revision import fetch
from flows.lab.suite_lookup import suite_for
from flows.orchestration.steps import Chain, current_flow_run
from flows.planning.invocation import SIDE_TAG, Invocation
from flows.planning.pinning import pin, pin_of, pinned_plan
from flows.planning.plan import Plan, make_plan
from flows.planning.request import Request
from flows.reporting.report import report
from flows.suite.jobs import jobs_of
from flows.suite.loading import load_suite
from flows.system.console import say, warn
from warehouse.errors import BenchhouseError
from warehouse.home import resolve_home
from warehouse.store.database import Database


@flow(name=FLOW_NAME, retries=0)
def served_suite(
    backends: list[str] | None = None, ref: str | None = None, repeats: int | None = None, label: str | None = None
) -> State[Any]:
    flow_run = current_flow_run()
    scheduled = flow_run.auto_scheduled and flow_run.run_count == 1
    try:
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
        if scheduled and follow:
            measured = [run for run in _measured(plan) if run["flow_run_id"] != str(flow_run.id)]
            if not (unmeasured := _unmeasured(plan, measured)):
                # Whoever measured it may have raised no alert, and the webhook may have been down.
                invocation = Invocation(plan, measured[0]["invocation_id"])
                invocation.record_commits([plan.revision])
                Chain().then(report, invocation)
                say(message := f"{follow} has been measured already")
                return Completed(name="Skipped", message=message)
            plan = replace(make_plan(replace(request, backends=unmeasured)), revision=plan.revision)
        return run_suite(plan).state
    except BenchhouseError as error:
        say(str(error), logging.ERROR)
        return Failed(message=str(error))


def _measured(plan: Plan) -> list[dict[str, Any]]:
    """The ok runs at the planned commit, newest first, from flows that measured no other commit."""
    assert plan.revision.commit
    with Database(plan.request.home) as database:
        runs = database.query(
            "FROM runs WHERE suite = $1 AND commit_sha = $2 AND status = 'ok' AND NOT dirty ORDER BY landed_at DESC",
            plan.suite.name,
            plan.revision.commit.sha,
        )
    return [run for run in runs if run["trigger"] != "bisect" and SIDE_TAG not in run["tags"]]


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
