"""Runs a flow in this process, for a command that waits for it."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar
from uuid import UUID

import httpx
from prefect import State, flow, get_client
from prefect.client.schemas.filters import TaskRunFilter
from prefect.events.worker import EventsWorker
from prefect.exceptions import PrefectException
from prefect.logging.handlers import APILogWorker
from prefect.states import Cancelled, Failed

from flows.orchestration.prefect_server import Server
from flows.orchestration.steps import current_flow_run, tasks_started
from warehouse.errors import BenchhouseError, ServerError

RECORDING_SECONDS = 20


class HasState(Protocol):
    @property
    def state(self) -> State[Any]: ...


T = TypeVar("T", bound=HasState)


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


def launch(name: str, run_name: str, body: Callable[[], T], server: Server) -> T:
    """Returns what `body` does, and raises what it raises; the flow run ends in the matching state."""
    outcomes: list[T] = []
    errors: list[BaseException] = []
    flow_run_ids: list[UUID] = []

    @flow(name=name, flow_run_name=run_name, retries=0, persist_result=False)
    def in_process() -> State[Any]:
        flow_run_ids.append(current_flow_run().id)
        try:
            outcomes.append(body())
        except (BenchhouseError, KeyboardInterrupt) as error:
            errors.append(error)
            return Failed(message=str(error)) if isinstance(error, Exception) else Cancelled(message="Interrupted.")
        return outcomes[0].state

    # A terminal that closes ends the flow as Ctrl-C does, unless nohup says otherwise.
    if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    with explaining_server_errors(server):
        state = in_process(return_state=True)
    if server.temporary and flow_run_ids:
        _wait_until_recorded(flow_run_ids[0])
    if errors:
        raise errors[0]
    if not outcomes:
        state.result()
    return outcomes[0]


def _wait_until_recorded(flow_run_id: UUID) -> None:
    """Task states reach the server as events, which it would lose if it stopped now."""
    APILogWorker.drain_all()
    EventsWorker.drain_all()
    ended = TaskRunFilter.model_validate(
        {"flow_run_id": {"any_": [flow_run_id]}, "state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}}
    )
    expected, deadline = tasks_started[flow_run_id], time.monotonic() + RECORDING_SECONDS
    with get_client(sync_client=True) as client:
        while expected and time.monotonic() < deadline:
            if client.read_task_runs(task_run_filter=ended, offset=expected - 1, limit=1):
                return
            time.sleep(0.2)
