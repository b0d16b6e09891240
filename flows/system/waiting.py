"""Waits for locks and devices, and says who is in the way."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import TypeVar

from flows.system import locks
from flows.system.console import say
from flows.targets.target import Target
from warehouse.errors import RunError

T = TypeVar("T")

MACHINE = "machine"
# Whoever waits for the machine holds the gate, so a stream of builds cannot starve a measurement.
GATE = "gate"
POLL_SECONDS = 0.1
_at_the_gate = threading.Lock()


class Deadline:
    """One allowance of time, shared by all that a step waits for."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds

    def until(self, attempt: Callable[[], T | None], what: str, obstacle: Callable[[], str], poll: float) -> T:
        told = False
        while (result := attempt()) is None:
            if time.monotonic() >= self._deadline:
                raise RunError(
                    f"gave up on {what} after {self._seconds:g} s: {obstacle()}",
                    remedy="Try again when it is free, or raise `wait`.",
                )
            if not told:
                say(f"Waiting for {what}: {obstacle()}")
                told = True
            time.sleep(max(0, min(poll, self._deadline - time.monotonic())))
        return result


def used_by(holders: list[str]) -> str:
    return "in use for " + ("; ".join(holders) or "another process")


def _through_gate(
    take: Callable[[str], ExitStack | None],
    holders: Callable[[str], list[str]],
    name: str,
    deadline: Deadline,
    poll: float,
) -> ExitStack:
    def obstacle() -> str:
        return used_by(holders(MACHINE) or holders(GATE))

    with deadline.until(lambda: take(GATE), f"the machine {name}".strip(), obstacle, poll):
        return deadline.until(lambda: take(MACHINE), f"the machine {name}".strip(), obstacle, poll)


def machine_alone(target: Target, purpose: str, deadline: Deadline) -> ExitStack:
    """Waits until nothing else of ours runs on the machine, and keeps it so for a measurement."""
    return _through_gate(
        lambda name: target.try_lock(name, purpose), target.holders, target.name, deadline, target.poll_seconds
    )


def machine_shared(purpose: str, seconds: float = float("inf")) -> ExitStack:
    """Waits until nothing is being measured. Builds and parsing may overlap each other."""

    def take(name: str) -> ExitStack | None:
        return locks.try_lock(name, purpose, shared=name == MACHINE)

    return _through_gate(take, locks.holders, "", Deadline(seconds), POLL_SECONDS)


def machine_if_idle(purpose: str) -> ExitStack | None:
    """The same without waiting: None while something is measured, or waits to be."""
    # Threads of one process would otherwise take each other for a measurement at the gate.
    with _at_the_gate:
        if not (gate := locks.try_lock(GATE, purpose)):
            return None
        with gate:
            return locks.try_lock(MACHINE, purpose, shared=True)


def folder_alone(lock_name: str, purpose: str, seconds: float) -> ExitStack:
    """Waits for a folder: two flows in one would build over each other, and collect each other's files."""
    return Deadline(seconds).until(
        lambda: locks.try_lock(lock_name, purpose),
        "the suite's folder",
        lambda: used_by(locks.holders(lock_name)),
        POLL_SECONDS,
    )
