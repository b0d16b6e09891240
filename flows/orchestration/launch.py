"""How a flow ends, and how a command runs one in its own process and waits for it."""

import logging
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any, Generic, ParamSpec, TypeVar, cast
from uuid import UUID

import httpx
from prefect import Flow, State, get_client
from prefect.artifacts import create_markdown_artifact
from prefect.client.schemas.filters import TaskRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.exceptions import ObjectNotFound, PrefectException
from prefect.flow_engine import run_flow
from prefect.logging.handlers import APILogHandler
from prefect.states import Cancelled, Completed, Failed

from flows.orchestration.prefect_server import Server
from flows.orchestration.steps import task_results
from flows.planning.plan import Plan
from flows.planning.request import FLAGS_LABEL, Flags
from flows.system.console import say
from warehouse.errors import BenchhouseError, ServerError
from warehouse.masking import masked
from warehouse.reports.document import Code, Document

RECORDING_SECONDS = 20

P = ParamSpec("P")
T = TypeVar("T")

# The plan of the command that runs the flow. It is no parameter of the flow, since Prefect would store the secrets in
# its suite, and would let whoever can start a run pass commands of their own.
command_plan: ContextVar[Plan | None] = ContextVar("command_plan", default=None)


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """What a flow found, the message of its flow run, and the exit code of a command that waits for it."""

    found: T
    message: str
    exit_code: int = 0
    state_name: str | None = None


def ending_in_a_state(body: Callable[P, Outcome[Any]]) -> Callable[P, State[Any]]:
    """Ends the flow run as its outcome says. An error that a user can act on fails it without a traceback."""

    @wraps(body)
    def run(*args: P.args, **kwargs: P.kwargs) -> State[Any]:
        is_awaited = command_plan.get() is not None
        try:
            outcome = body(*args, **kwargs)
        except BenchhouseError as error:
            if not is_awaited:
                say(str(error), logging.ERROR)
            create_markdown_artifact(Document([Code(str(error))]).markdown(), description="Why it failed")
            return Failed(message=str(error), data=error)
        except KeyboardInterrupt as interrupt:
            return Cancelled(message="Interrupted.", data=interrupt if is_awaited else None)
        ending = Failed if outcome.exit_code else Completed
        return ending(name=outcome.state_name, message=outcome.message, data=outcome if is_awaited else None)

    return run


@contextmanager
def explaining_server_errors(server: Server) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, PrefectException, httpx.HTTPError) as error:
        raise ServerError(
            f"cannot use the Prefect server at {server.api_url}: {error}",
            remedy="Has it been stopped? What was measured has landed: see `benchhouse runs`."
            if server.login
            else "Check PREFECT_API_URL and its credentials, or unset it to let benchhouse start its own.",
        ) from error


def launch(flow: Flow[..., Any], plan: Plan, server: Server, **parameters: Any) -> Outcome[Any]:
    """Returns the flow's outcome, or raises the error that ended it."""
    # A terminal that closes ends the flow as Ctrl-C does, unless nohup says otherwise.
    if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    task_results.clear()
    token = command_plan.set(plan)
    try:
        with explaining_server_errors(server):
            flow_run = _create_flow_run(flow, plan, server, parameters)
            state = cast(State[Any], run_flow(flow, flow_run, parameters, return_type="state"))
    finally:
        command_plan.reset(token)
    # Lines that came later would be lost with a temporary server, and would outlast a `forget` on any other.
    APILogHandler().flush()
    if server.temporary and (flow_run_id := state.state_details.flow_run_id):
        _wait_until_recorded(flow_run_id)
    ending = state.result(raise_on_failure=False)
    if isinstance(ending, BaseException):
        raise ending
    assert isinstance(ending, Outcome)
    return ending


def _create_flow_run(flow: Flow[..., Any], plan: Plan, server: Server, parameters: dict[str, Any]) -> FlowRun:
    """As a run of the suite's deployment, which gives it Retry in the UI. Only our own server gets a new one."""
    flags = Flags.model_validate(plan.request, from_attributes=True)
    flags.tags = {key: masked(value) for key, value in flags.tags.items()}
    with get_client(sync_client=True) as client:
        flow_id, deployment_id = client.create_flow(flow), None
        try:
            deployment_id = client.read_deployment_by_name(f"{flow.name}/{plan.suite.name}").id
        except ObjectNotFound:
            if server.login:
                entrypoint = f"{flow.fn.__module__}.{flow.fn.__name__}"
                deployment_id = client.create_deployment(flow_id, plan.suite.name, entrypoint=entrypoint)
        # The client's own call takes no deployment, and the deployment's would add its default values.
        body = {
            "flow_id": str(flow_id),
            "deployment_id": deployment_id and str(deployment_id),
            "name": plan.suite.name,
            "parameters": {key: value for key, value in parameters.items() if value},
            "labels": {FLAGS_LABEL: flags.model_dump_json(exclude_defaults=True)},
            "state": {"type": "PENDING"},
        }
        return FlowRun.model_validate(client.request("POST", "/flow_runs/", json=body).json())


def _wait_until_recorded(flow_run_id: UUID) -> None:
    """Task states reach the server as events, which it would lose if it stopped now."""
    ended = TaskRunFilter.model_validate(
        {"flow_run_id": {"any_": [flow_run_id]}, "state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}}
    )
    expected, deadline = len(task_results), time.monotonic() + RECORDING_SECONDS
    with get_client(sync_client=True) as client:
        while expected and time.monotonic() < deadline:
            if client.read_task_runs(task_run_filter=ended, offset=expected - 1, limit=1):
                return
            time.sleep(0.2)
