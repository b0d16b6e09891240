"""What an investigation needs of the machines. `Comparisons` provides it, and benchmarks/nights.py replays it."""

from typing import Protocol

from flows.measuring.goal import Goal
from flows.suite.jobs import Job
from warehouse.reports.comparison.causes import Causes
from warehouse.rows import Row

# The tag of the runs that were made for a suspicion.
SUSPICION_TAG = "suspicion"


class Laboratory(Protocol):
    def begin(self, scope: str, tags: dict[str, str] | None = None) -> None: ...

    def compare(self, job: Job, shas: tuple[str, str], goal: Goal) -> list[Row] | None: ...

    def explain(self, job: Job, shas: tuple[str, str], series: Row) -> Causes: ...
