"""The flow that a worker runs: one backend, measured as the main flow would measure it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from prefect import flow, get_client
from prefect.client.schemas.filters import FlowRunFilter, WorkQueueFilter
from prefect.client.schemas.objects import FlowRun

from flows.benchmark import measure, measure_as_planned
from flows.checkouts.revision import fetch
from flows.comparing.assignment import Rounds
from flows.lab.suite_lookup import suite_for
from flows.measuring.build_cache import Builds
from flows.measuring.turns import Budget
from flows.orchestration.launch import Outcome, ending_in_a_state
from flows.orchestration.steps import current_flow_run
from flows.planning.invocation import Invocation
from flows.planning.plan import Plan, make_plan
from flows.planning.request import Request
from flows.queues.delegation import FLOW_NAME, GAVE_WAY, Order
from flows.suite.jobs import Job, jobs_of
from warehouse.errors import InputError
from warehouse.git import find_commit
from warehouse.home import resolve_home
from warehouse.reports.cases import job_title


@flow(name=FLOW_NAME, retries=0, persist_result=False)
@ending_in_a_state
def backend_on_worker(order: Order) -> Outcome[None]:
    flow_run = current_flow_run()
    plan = _plan(suite_for(flow_run), order)
    # A retry of this flow run alone is an invocation of its own.
    invocation = Invocation(plan, order.invocation_id if flow_run.run_count == 1 else None)
    jobs = jobs_of(plan.suite, order.backend)
    gave_way = False
    with Builds(invocation) as builds:
        if assignment := order.assignment:
            job = assignment.job(_job_at(jobs, assignment.matrix))
            rounds = Rounds(invocation, job, assignment, plan.budget, partial(_others_wait, flow_run))
            measure(builds, job, rounds.sides, rounds, after=[])
            gave_way = rounds.gave_way
        else:
            invocation.prepare()
            budget = Budget(plan.budget, len(jobs))
            for job in jobs:
                measure_as_planned(builds, job, budget, after=[])
    problems = invocation.failure_message()
    return Outcome(None, problems, 1 if problems else 0, GAVE_WAY if gave_way else None)


def _job_at(jobs: list[Job], matrix: dict[str, str]) -> Job:
    if job := next((job for job in jobs if job.matrix == matrix), None):
        return job
    raise InputError(
        f"the worker's benchhouse.toml has no {job_title(jobs[0].name, matrix)}", remedy="Update its copy."
    )


def _others_wait(flow_run: FlowRun) -> bool:
    """Whether another flow run is due in this one's queue."""
    assert flow_run.work_queue_id
    with get_client(sync_client=True) as client:
        due = client.read_flow_runs(
            flow_run_filter=FlowRunFilter.model_validate({"state": {"type": {"any_": ["SCHEDULED"]}}}),
            work_queue_filter=WorkQueueFilter.model_validate({"id": {"any_": [flow_run.work_queue_id]}}),
            limit=1,
        )
    return bool(due)


def _plan(suite_file: Path, order: Order) -> Plan:
    commits = [sha for sha, _ in order.assignment.commits] if order.assignment else [order.commit, order.against]
    if any(sha and not find_commit(suite_file.parent, sha) for sha in commits):
        fetch(suite_file.parent)
    own = {"backend", "invocation_id", "commit", "edits", "branch", "against_branch", "assignment"}
    request = Request(suite_file, resolve_home(), backends=(order.backend,), **order.model_dump(exclude=own))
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
