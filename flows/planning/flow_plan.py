"""The plan of a flow run, whether a command started it, or a schedule, Quick run, a custom run or Retry.

A command has made its plan already, so that bad input is refused before a server starts.
"""

from dataclasses import replace
from typing import Any

from flows.checkouts.revision import fetch
from flows.lab.suite_lookup import suite_for
from flows.orchestration.launch import command_plan
from flows.orchestration.steps import current_flow_run
from flows.planning.measured import runs_at, unmeasured_backends
from flows.planning.pinning import flags_of, pin, pin_of, pinned_plan
from flows.planning.plan import Plan, make_plan
from flows.planning.request import Request
from flows.suite.loading import load_suite
from flows.system.console import warn
from warehouse.home import resolve_home
from warehouse.store.database import Database


def plan_of_flow_run(trigger: str, backends: list[str] | None, refs: list[str], **fields: Any) -> Plan:
    """For the flows that choose their own commits. The remotes that `refs` name are fetched first."""
    if plan := command_plan.get():
        return plan
    request = _request(trigger, backends, **fields)
    for ref in refs:
        fetch(request.suite_file.parent, ref)
    return make_plan(request)


def plan_of_benchmark(
    backends: list[str] | None,
    ref: str | None,
    against: str | None,
    benchmarks: list[str] | None,
    repeats: int | None,
    label: str | None,
) -> Plan:
    flow_run = current_flow_run()
    if plan := command_plan.get():
        pin(flow_run, plan)
        return plan
    scheduled = flow_run.auto_scheduled and flow_run.run_count == 1
    request = _request("schedule" if scheduled else "ui", backends, benchmarks=tuple(benchmarks or ()), repeats=repeats)
    folder, follow = request.suite_file.parent, load_suite(request.suite_file).follow
    ref, against = (ref or "").strip() or follow, (against or "").strip() or None
    request = replace(request, ref=ref, against=against, label=label or None)
    if pinned := pin_of(flow_run, request.home):
        plan = pinned_plan(request, pinned)
    else:
        if ref and not fetch(folder, ref) and ref == follow:
            warn(f"follow = {follow!r} names no remote, so nothing is fetched; write it like origin/main")
        if against:
            fetch(folder, against)
        plan = make_plan(request)
    pin(flow_run, plan)
    return _less_what_is_measured(plan, str(flow_run.id)) if scheduled and follow and not against else plan


def _request(trigger: str, backends: list[str] | None, **fields: Any) -> Request:
    flow_run = current_flow_run()
    return Request(suite_for(flow_run), resolve_home(), trigger, tuple(backends or ()), **fields | flags_of(flow_run))


def _less_what_is_measured(plan: Plan, flow_run_id: str) -> Plan:
    assert plan.revision.sha
    with Database(plan.request.home) as database:
        runs = runs_at(database, plan, [plan.revision.sha])
    measured = [run for run in runs if run["status"] == "ok" and run["flow_run_id"] != flow_run_id]
    if unmeasured := unmeasured_backends(plan, measured):
        return replace(make_plan(replace(plan.request, backends=unmeasured)), revision=plan.revision)
    return replace(plan, measured_in=measured[0]["invocation_id"])
