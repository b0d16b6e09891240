"""The main flow: every backend of a suite in the order of its needs, then one report."""

import logging
import time
from dataclasses import dataclass
from typing import Any

from prefect import State
from prefect.states import Completed, Failed

from flows.measuring.bench import Bench
from flows.orchestration.steps import Chain, step
from flows.planning.invocation import SIDE_TAG, Invocation
from flows.planning.plan import Plan
from flows.queues.delegation import Delegation, delegate, receive
from flows.reporting.report import Report, report
from flows.system.console import say
from warehouse.errors import RunError
from warehouse.reports.text import first_few
from warehouse.store.landing import Landing

FLOW_NAME = "benchmark"
WORKER_POLL_SECONDS = 2


@dataclass(frozen=True)
class Outcome:
    report: Report
    state: State[Any]
    exit_code: int


def run_suite(plan: Plan) -> Outcome:
    """The body of the flow."""
    invocation = Invocation(plan)
    # A warehouse that cannot be written should fail before the benchmarks, not after them.
    Landing(plan.request.home, invocation.id).discard()
    invocation.record_commits([plan.revision, plan.against])
    if edits := plan.revision.edits:
        say(
            f"There are uncommitted changes in {first_few(list(edits.files))}, so this folder's runs are marked dirty "
            "and will be no baseline. Commit them, or have git ignore what is no code."
        )
    ends = _Backends(invocation).run_all()
    made = Chain(ends).then(report, invocation)
    gate = made.verdicts.gate
    failed_sides = {run["tags"].get(SIDE_TAG) for run in made.runs if run["status"] != "ok"}
    if invocation.problems:
        problems = (f"{title}: {problem.splitlines()[0]}" for title, problem in invocation.problems.items())
        # To the gate, a base commit that fails is a lack of evidence, and no fault of the new one.
        exit_code = gate.exit_code if gate and failed_sides == {"a"} else 1
        return Outcome(made, Failed(message="; ".join(problems)), exit_code)
    if gate and gate.exit_code:
        return Outcome(made, Failed(message=gate.reason), gate.exit_code)
    return Outcome(made, Completed(message=made.headline), 0)


class _Backends:
    """Runs a backend once its needs have landed. Those on queues run beside each other, the rest one by one."""

    def __init__(self, invocation: Invocation) -> None:
        self._invocation = invocation
        self._sides = invocation.sides()
        self._bench = Bench(invocation)
        self._waiting = {name: invocation.suite.backends[name] for name in invocation.plan.placements}
        self._delegated: dict[str, tuple[Delegation, Chain]] = {}
        self._succeeded: dict[str, bool] = {}
        self._ends: dict[str, Chain] = {}

    def run_all(self) -> list[Chain]:
        try:
            while self._waiting or self._delegated:
                if ready := self._ready():
                    self._start(min(ready, key=lambda name: self._waiting[name].queue is None))
                else:
                    # A worker on this machine may need the folder.
                    self._bench.close()
                    time.sleep(WORKER_POLL_SECONDS)
                for name in [name for name, (sent, _) in self._delegated.items() if sent.has_ended()]:
                    self._receive(name)
        finally:
            self._bench.close()
            for delegation, _ in self._delegated.values():
                delegation.cancel()
        return list(self._ends.values())

    def _ready(self) -> list[str]:
        """A worker takes one backend at a time, so the next is not sent to wait out its `wait` behind it."""
        busy = {self._invocation.suite.backends[name].queue for name in self._delegated}
        waiting = self._waiting.items()
        return [name for name, b in waiting if set(b.needs) <= self._succeeded.keys() and b.queue not in busy]

    def _start(self, name: str) -> None:
        backend = self._waiting.pop(name)
        chain = Chain(self._ends[need] for need in backend.needs)
        if lacking := [need for need in backend.needs if not self._succeeded[need]]:
            self._invocation.problems[name] = reason = f"skipped, since it needs {lacking[0]}"
            chain.then(_skip, name, reason)
            self._succeeded[name], self._ends[name] = False, chain
        elif backend.queue:
            self._delegated[name] = chain.then(delegate, self._invocation, name), chain
        else:
            self._succeeded[name], self._ends[name] = self._bench.measure_backend(name, self._sides, chain)

    def _receive(self, name: str) -> None:
        delegation, chain = self._delegated.pop(name)
        self._succeeded[name], self._ends[name] = False, chain
        try:
            chain.then(receive, self._invocation, delegation)
            self._succeeded[name] = True
        except RunError as error:
            if unreported := delegation.jobs_without_runs:
                self._ends[name] = Chain(
                    [self._bench.give_up(job, self._sides[-1], error, chain) for job in unreported]
                )
            else:
                self._invocation.problems[name] = str(error)
                say(f"{name}: {error}", logging.ERROR)


@step("skip", "skip {name}")
def _skip(name: str, reason: str) -> State[Any]:
    say(f"{name}: {reason}", logging.WARNING)
    return Completed(name="Skipped", message=reason)
