"""Makes Prefect tasks of functions that a flow calls directly.

Cancelling a flow does not reach tasks that were submitted, and one machine measures one thing at a time anyway.
"""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

from prefect import State, get_client, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext, TaskRunContext
from prefect.exceptions import Pause
from prefect.states import Completed, Failed
from prefect.utilities.annotations import opaque

from warehouse.errors import BenchhouseError
from warehouse.masking import masked

P = ParamSpec("P")
R = TypeVar("R")

# What each task that the flow has started returned or raised; None while it has done neither. Prefect itself tells
# nothing of a task during which the flow was paused. It also knows results by their address, so they must stay alive.
task_results: list[Any] = []


def current_flow_run() -> FlowRun:
    return cast(FlowRun, _flow_context().flow_run)


def name_flow_run(name: str) -> None:
    with get_client(sync_client=True) as client:
        client.set_flow_run_name(current_flow_run().id, masked(name))


def _flow_context() -> FlowRunContext:
    return cast(FlowRunContext, FlowRunContext.get())


def step(
    name: str, title: str, *, even_if_paused: bool = False, completed_as: str | None = None
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """A task that is never cached and never retried, whatever the user's Prefect settings say.

    If the value that it returns has a `failure`, the task shows as failed, and the flow still gets the value.
    Prefect starts no task in a paused flow, so one that must run `even_if_paused` then runs as a plain function.
    So does a step within another, which keeps Prefect's graph small.
    """

    def decorate(work: Callable[P, R]) -> Callable[P, R]:
        @task(name=name, task_run_name=title, cache_policy=NO_CACHE, persist_result=False, retries=0)
        @wraps(work)
        def as_task(*args: P.args, **kwargs: P.kwargs) -> State[Any]:
            try:
                task_results[-1] = value = work(*args, **kwargs)
            except Exception as error:
                task_results[-1] = error
                raise
            if failure := getattr(value, "failure", None):
                return Failed(message=str(failure), data=value)
            return Completed(name=completed_as, data=value)

        @wraps(work)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            if TaskRunContext.get():
                if not even_if_paused:
                    _flow_context().flow_run_suspension_request.raise_if_requested()
                return work(*args, **kwargs)
            task_results.append(None)
            try:
                state = cast(Any, as_task)(*map(_as_input, args), **kwargs, return_state=True)
                result = task_results[-1] or state.result()
            except Pause:
                if task_results[-1] is None and not even_if_paused:
                    raise
                result = task_results[-1] or work(*args, **kwargs)
            if isinstance(result, Exception):
                raise result
            return cast(R, result)

        return call

    return decorate


def _as_input(argument: object) -> object:
    """Prefect draws an edge for every earlier result that it finds anywhere inside an argument, unless told not to."""
    return list(map(opaque, argument)) if isinstance(argument, list) else opaque(argument)


def _fit_for_the_log(record: logging.LogRecord) -> bool:
    """Drops the traceback of an error that a user can act on, and Prefect's dump of a failed task's value."""
    if str(record.msg).startswith("Task run failed with state"):
        return False
    if record.exc_info and isinstance(record.exc_info[1], BenchhouseError):
        record.msg, record.args, record.exc_info = "%s", (record.exc_info[1],), None
    return True


for _name in ("prefect.task_runs", "prefect.flow_runs"):
    logging.getLogger(_name).addFilter(_fit_for_the_log)
