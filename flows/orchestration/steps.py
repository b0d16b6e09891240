"""Draws the task graph of a flow whose tasks are called directly.

Cancelling a flow does not reach tasks that were submitted, and one machine measures one thing at a time anyway.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeVar, cast
from uuid import UUID

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext
from prefect.utilities.engine import link_state_to_task_run_result

from warehouse.errors import BenchhouseError

P = ParamSpec("P")
R = TypeVar("R")

# By flow run.
tasks_started: Counter[UUID] = Counter()


def current_flow_run() -> FlowRun:
    context = FlowRunContext.get()
    assert context and context.flow_run
    return context.flow_run


def step(name: str, title: str) -> Callable[[Callable[P, R]], Task[P, R]]:
    """A task that is never cached and never retried, whatever the user's Prefect settings say."""
    return task(name=name, task_run_name=title, cache_policy=NO_CACHE, persist_result=False, retries=0)


class _Link:
    """Stands for a finished task, so that the next one is drawn after it even if it failed."""


class Chain:
    """Tasks that follow each other, starting after the ends of other chains."""

    def __init__(self, after: Iterable["Chain"] = ()) -> None:
        self._ends: list[_Link] = [end for chain in after for end in chain._ends]

    def then(self, next_task: Task[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        tasks_started[current_flow_run().id] += 1
        state = cast(Any, next_task)(*args, **kwargs, wait_for=self._ends, return_state=True)
        self._ends = [_Link()]
        link_state_to_task_run_result(state, self._ends[0])
        return cast(R, state.result())


def _without_traceback(record: logging.LogRecord) -> bool:
    if record.exc_info and isinstance(record.exc_info[1], BenchhouseError):
        record.msg, record.args, record.exc_info = "%s", (record.exc_info[1],), None
    return True


for _name in ("prefect.task_runs", "prefect.flow_runs"):
    logging.getLogger(_name).addFilter(_without_traceback)
