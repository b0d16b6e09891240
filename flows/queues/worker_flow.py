"""The flow that a worker runs: one backend, measured as the main flow would measure it."""

from dataclasses import replace
from pathlib import Path

from prefect import flow

from flows.benchmark import measure, planned_rounds
from flows.checkouts.revision import fetch
from flows.lab.suite_lookup import suite_for
from flows.measuring.build_cache import Builds
from flows.measuring.turns import Budget
from flows.orchestration.launch import Outcome, ending_in_a_state
from flows.orchestration.steps import current_flow_run
from flows.planning.invocation import Invocation
from flows.planning.plan import Plan, make_plan
from flows.planning.request import Request
from flows.queues.delegation import FLOW_NAME, Order
from flows.suite.jobs import jobs_of
from warehouse.git import find_commit
from warehouse.home import resolve_home


@flow(name=FLOW_NAME, retries=0, persist_result=False)
@ending_in_a_state
def backend_on_worker(order: Order) -> Outcome[None]:
    flow_run = current_flow_run()
    plan = _plan(suite_for(flow_run), order)
    # A retry of this flow run alone is an invocation of its own.
    invocation = Invocation(plan, order.invocation_id if flow_run.run_count == 1 else None)
    invocation.prepare()
    jobs = jobs_of(plan.suite, order.backend)
    budget = Budget(plan.budget, len(jobs))
    with Builds(invocation) as builds:
        for job in jobs:
            measure(builds, job, invocation.sides, planned_rounds(invocation, job, budget), after=[])
    return Outcome(None, "; ".join(invocation.problems.values()), 1 if invocation.problems else 0)


def _plan(suite_file: Path, order: Order) -> Plan:
    if any(sha and not find_commit(suite_file.parent, sha) for sha in (order.commit, order.against)):
        fetch(suite_file.parent)
    as_ordered = order.model_dump(exclude={"backend", "invocation_id", "commit", "edits", "branch", "against_branch"})
    request = Request(suite_file, resolve_home(), backends=(order.backend,), **as_ordered)
    # The folder may still be at the base commit, which a gate would refuse as the commit that is judged.
    plan = make_plan(replace(request, fail_on_regression=None))
    # The folder as it is has the build tree and the ignored files, so it is used if it has that code.
    has_the_code = plan.revision.sha == order.commit and plan.revision.edits.hash in (order.edits, None)
    if order.commit and not has_the_code:
        plan = make_plan(replace(request, ref=order.commit, fail_on_regression=None))
    return replace(
        plan,
        request=replace(plan.request, fail_on_regression=order.fail_on_regression),
        revision=replace(plan.revision, branch=order.branch) if order.commit else plan.revision,
        against=plan.against and replace(plan.against, branch=order.against_branch),
    )
