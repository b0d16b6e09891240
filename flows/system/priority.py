"""Lets background work, such as an investigation, give way to the runs that people and schedules start."""

import time
from contextlib import ExitStack

from flows.system import locks
from flows.system.console import say
from flows.system.waiting import POLL_SECONDS, used_by

_FOREGROUND = "foreground"


def in_the_foreground(purpose: str) -> ExitStack:
    """Until this is closed, background work on this machine waits."""
    while not (lock := locks.try_lock(_FOREGROUND, purpose, shared=True)):
        time.sleep(POLL_SECONDS)
    return lock


def is_machine_wanted() -> bool:
    if lock := locks.try_lock(_FOREGROUND, "looking"):
        lock.close()
    return lock is None


def give_way() -> None:
    """Waits until no flow is in the foreground."""
    if is_machine_wanted():
        say(f"Giving way: the machine is {used_by(locks.holders(_FOREGROUND))}")
    while is_machine_wanted():
        time.sleep(10 * POLL_SECONDS)
