"""Sends a backend to its `queue` in a Prefect work pool, where a worker on another host takes it."""

import time
from contextlib import suppress
from typing import Self, cast
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.client.schemas.objects import FlowRun
from prefect.deployments import run_deployment
from prefect.events.filters import EventFilter
from prefect.exceptions import ObjectAlreadyExists
from prefect.states import Cancelled, Cancelling
from pydantic import BaseModel

from flows.comparing.assignment import Assignment
from flows.measuring.trial import Landed
from flows.orchestration.steps import step
from flows.planning.invocation import Invocation
from flows.suite.jobs import Job, jobs_of
from flows.system.console import say, warn
from warehouse.errors import RunError

POOL = "benchhouse"
HEARTBEAT_SECONDS = 30
SILENT_SECONDS = 6 * HEARTBEAT_SECONDS
FLOW_NAME = "benchmark-backend"
# The state of a worker's flow run that has ended early, to let others in its queue go first.
GAVE_WAY = "GaveWay"
POLL_SECONDS = 2
# The pool is shared, and each worker has its own Python.
PYTHON_VARIABLE = "BENCHHOUSE_WORKER_PYTHON"
# The template has no variables, so a run's form cannot set a command or an environment.
JOB_TEMPLATE = {
    "job_configuration": {"command": f"sh -c 'exec \"${PYTHON_VARIABLE}\" -P -m prefect.engine'"},
    "variables": {"type": "object", "properties": {}},
}


class Order(BaseModel, extra="forbid"):
    """What a worker is to measure. No field is a command or a path: those come from the worker's own suite file."""

    backend: str
    invocation_id: str
    trigger: str
    commit: str | None
    edits: str | None
    branch: str | None
    against: str | None
    against_branch: str | None
    repeats: int | None
    max_repeats: int | None
    budget: float | None
    benchmarks: tuple[str, ...]
    fail_on_regression: float | None
    profile: bool
    device: str | None
    host: str | None
    label: str | None
    tags: dict[str, str]
    assignment: Assignment | None


def create_pool() -> None:
    with get_client(sync_client=True) as client, suppress(ObjectAlreadyExists):
        client.create_work_pool(WorkPoolCreate(name=POOL, type="process", base_job_template=JOB_TEMPLATE))


class Delegation:
    """A backend's flow run on a worker. Leaving a `with` cancels it, unless it has ended."""

    def __init__(self, invocation: Invocation, name: str, jobs: list[Job], flow_run: FlowRun) -> None:
        self.name = name
        self.flow_run = flow_run
        self.jobs_without_runs = jobs
        self._deadline = time.monotonic() + invocation.suite.backends[name].wait
        self._last_sign: UUID | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()

    @property
    def state_name(self) -> str | None:
        return self.flow_run.state_name

    def wait(self) -> None:
        while not self.has_ended():
            time.sleep(POLL_SECONDS)

    def has_ended(self) -> bool:
        """Whether the flow run is over, or no worker has taken it in time, or its worker has gone silent."""
        with get_client(sync_client=True) as client:
            self.flow_run = client.read_flow_run(self.flow_run.id)
            state = self.flow_run.state
            if state and not state.is_scheduled():
                about = {"resource": {"id": [f"prefect.flow-run.{self.flow_run.id}"]}, "order": "DESC"}
                for event in client.read_events(EventFilter.model_validate(about), limit=1).events:
                    if event.id != self._last_sign:
                        self._last_sign, self._deadline = event.id, time.monotonic() + SILENT_SECONDS
        return bool(state and state.is_final()) or time.monotonic() > self._deadline

    def cancel(self) -> None:
        with get_client(sync_client=True) as client:
            state = client.read_flow_run(self.flow_run.id).state
            if state and not state.is_final():
                client.set_flow_run_state(self.flow_run.id, Cancelled() if state.is_scheduled() else Cancelling())


@step("delegate", "delegate {name}")
def delegate(
    invocation: Invocation,
    name: str,
    after: list[Landed],
    assignment: Assignment | None = None,
    seconds: float | None = None,
) -> Delegation:
    """Sends the whole backend as the plan has it, or else one `assignment` that may take `seconds`."""
    plan, request, queue = invocation.plan, invocation.request, invocation.suite.backends[name].queue
    placement = plan.placements[name]
    jobs = [job for job in jobs_of(invocation.suite, name) if not assignment or job.matrix == assignment.matrix]
    if plan.revision.edits and not assignment:
        warn(
            f"uncommitted changes are not sent: unless its folder has the same, the worker measures {name} without them"
        )
    order = Order(
        backend=name,
        invocation_id=invocation.id,
        trigger=request.trigger,
        commit=None if assignment else plan.revision.sha,
        edits=plan.revision.edits.hash,
        branch=plan.revision.branch,
        against=plan.against.sha if plan.against else None,
        against_branch=plan.against.branch if plan.against else None,
        repeats=None if request.goes_until_known else plan.repeats,
        max_repeats=plan.most_repeats if request.goes_until_known else None,
        budget=(seconds or plan.budget * len(jobs) / plan.job_count) if request.goes_until_known else None,
        benchmarks=request.benchmarks,
        fail_on_regression=request.fail_on_regression,
        profile=request.profile and bool(invocation.suite.backends[name].profile),
        device=f"{placement.kind}:{placement.named}" if placement.named else placement.kind,
        host=request.host,
        label=request.label,
        tags=request.tags,
        assignment=assignment,
    )
    parameters = {"order": order.model_dump()}
    sent = run_deployment(
        _deploy(invocation), parameters=parameters, work_queue_name=queue, flow_run_name=name, timeout=0
    )
    say(f"▶ {name}: sent to the queue {queue}")
    return Delegation(invocation, name, jobs, cast(FlowRun, sent))


def _deploy(invocation: Invocation) -> UUID:
    create_pool()
    with get_client(sync_client=True) as client:
        return client.create_deployment(
            flow_id=client.create_flow_from_name(FLOW_NAME),
            name=invocation.suite.name,
            description="One backend on a worker. The suite's own deployment starts these.",
            entrypoint="flows.queues.worker_flow.backend_on_worker",
            path=str(invocation.request.suite_file),
            work_pool_name=POOL,
        )


@step("receive", "receive {delegation.name}")
def receive(invocation: Invocation, delegation: Delegation) -> Landed:
    backend, state = invocation.suite.backends[delegation.name], delegation.flow_run.state
    if state is None or state.is_scheduled():
        delegation.cancel()
        raise RunError(
            f"no worker took it from the queue {backend.queue} within {backend.wait:g} s",
            remedy=f"Start `benchhouse worker --queue {backend.queue}` on that host; if it is busy, raise `wait`.",
        )
    with invocation.database() as database:
        landed = database.query("SELECT matrix FROM runs WHERE flow_run_id = $1", str(delegation.flow_run.id))
    delegation.jobs_without_runs = [j for j in delegation.jobs_without_runs if j.matrix not in landed.column("matrix")]
    if not state.is_final():
        delegation.cancel()
        raise RunError(f"the worker on the queue {backend.queue} has been silent for {SILENT_SECONDS} s")
    if not state.is_completed():
        raise RunError(f"on the queue {backend.queue}: {state.message or state.name}")
    if delegation.jobs_without_runs:
        raise RunError(
            f"the worker on the queue {backend.queue} landed its runs in another warehouse",
            remedy="Give every worker the same --home as this flow, such as s3://BUCKET/benchhouse.",
        )
    return Landed(is_ok=True)
