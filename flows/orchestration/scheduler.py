"""Decides which backend goes next, and sends those with a `queue` to their workers."""

import time
from collections.abc import Iterator
from typing import Self

from flows.measuring import tasks
from flows.measuring.build_cache import Builds
from flows.measuring.trial import Landed, Trial
from flows.orchestration.steps import step
from flows.planning.invocation import Invocation
from flows.queues.delegation import POLL_SECONDS, Delegation, delegate, receive
from flows.system.console import warn
from warehouse.errors import RunError


class Scheduler:
    """A backend starts once its needs have landed. Those on queues run beside each other, the rest one by one.

    `landed` has, by backend, what has become of its runs. Leaving the `with` cancels what workers still have.
    """

    def __init__(self, invocation: Invocation, builds: Builds) -> None:
        self.landed: dict[str, list[Landed]] = {}
        self._invocation = invocation
        self._builds = builds
        self._waiting = {name: invocation.suite.backends[name] for name in invocation.plan.placements}
        self._delegated: dict[str, Delegation] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for delegation in self._delegated.values():
            delegation.cancel()

    @property
    def all_landed(self) -> list[Landed]:
        return [each for of_backend in self.landed.values() for each in of_backend]

    def local_backends(self) -> Iterator[tuple[str, list[Landed]]]:
        """Each backend that the caller is to measure now, with the runs that it needed."""
        while self._waiting or self._delegated:
            if ready := self._ready():
                name = min(ready, key=lambda name: self._waiting[name].queue is None)
                backend = self._waiting.pop(name)
                needed = [each for need in backend.needs for each in self.landed[need]]
                if lacking := [need for need in backend.needs if not all(each.is_ok for each in self.landed[need])]:
                    self.landed[name] = [_skip(self._invocation, name, lacking[0], needed)]
                elif backend.queue:
                    self._delegated[name] = delegate(self._invocation, name, needed)
                else:
                    self.landed[name] = []
                    yield name, needed
            else:
                # A worker on this machine may need the folder.
                self._builds.close()
                time.sleep(POLL_SECONDS)
            for name in [name for name, delegation in self._delegated.items() if delegation.has_ended()]:
                self.landed[name] = self._receive(self._delegated.pop(name))

    def _ready(self) -> list[str]:
        """A worker takes one backend at a time, so the next is not sent to wait out its `wait` behind it."""
        busy = {self._invocation.suite.backends[name].queue for name in self._delegated}
        return [name for name, b in self._waiting.items() if set(b.needs) <= self.landed.keys() and b.queue not in busy]

    def _receive(self, delegation: Delegation) -> list[Landed]:
        """A job of which the worker landed no run lands from here, as failed."""
        invocation = self._invocation
        try:
            return [receive(invocation, delegation)]
        except RunError as error:
            trials = [Trial(invocation, job, invocation.sides[-1]) for job in delegation.jobs_without_runs]
            if not trials:
                invocation.report_problem(delegation.name, str(error))
            return [tasks.land_failure(trial, error) for trial in trials] or [Landed(is_ok=False)]


@step("skip", "skip {name}", completed_as="Skipped")
def _skip(invocation: Invocation, name: str, lacking: str, after: list[Landed]) -> Landed:
    invocation.problems[name] = f"skipped, since it needs {lacking}"
    warn(f"{name}: {invocation.problems[name]}")
    return Landed(is_ok=False)
