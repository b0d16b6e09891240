"""How a flow ends, and how a command runs one in its own process and waits for it."""

import logging
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any, Generic, ParamSpec, TypeVar
from uuid import UUID

import httpx
from prefect import Flow, State, get_client
from prefect.client.schemas.filters import TaskRunFilter
from prefect.exceptions import PrefectException
from prefect.logging.handlers import APILogHandler
from prefect.states import Cancelled, Completed, Failed

from flows.orchestration.prefect_server import Server
from flows.orchestration.steps import task_results
from flows.planning.plan import Plan
from flows.system.console import say
from warehouse.errors import BenchhouseError, ServerError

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


def launch(flow: Flow[..., Any], run_name: str, plan: Plan, server: Server, **parameters: Any) -> Outcome[Any]:
    """Returns the flow's outcome, or raises the error that ended it."""
    # A terminal that closes ends the flow as Ctrl-C does, unless nohup says otherwise.
    if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    task_results.clear()
    token = command_plan.set(plan)
    try:
        with explaining_server_errors(server):
            state = flow.with_options(flow_run_name=run_name)(**parameters, return_state=True)
    finally:
        command_plan.reset(token)
    if server.temporary and (flow_run_id := state.state_details.flow_run_id):
        _wait_until_recorded(flow_run_id)
    ending = state.result(raise_on_failure=False)
    if isinstance(ending, BaseException):
        raise ending
    assert isinstance(ending, Outcome)
    return ending


def _wait_until_recorded(flow_run_id: UUID) -> None:
    """Task states reach the server as events, which it would lose if it stopped now."""
    APILogHandler().flush()
    ended = TaskRunFilter.model_validate(
        {"flow_run_id": {"any_": [flow_run_id]}, "state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}}
    )
    expected, deadline = len(task_results), time.monotonic() + RECORDING_SECONDS
    with get_client(sync_client=True) as client:
        while expected and time.monotonic() < deadline:
            if client.read_task_runs(task_run_filter=ended, offset=expected - 1, limit=1):
                return
            time.sleep(0.2)
