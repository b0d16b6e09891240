"""One stretch of measuring for a comparison, which this machine or a worker carries out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from flows.checkouts.revision import at_ref
from flows.measuring.goal import Goal
from flows.measuring.turns import Budget, Question, turns
from flows.planning.invocation import Invocation, Side
from flows.suite.jobs import Job
from flows.suite.profilers import profile_job


@dataclass(frozen=True)
class Assignment:
    """The point of a backend's matrix to run, and each side's commit and tags. Without a `goal`, each runs once.

    `done` pairs have landed earlier. If it `gives_way`, it ends early when someone else wants the machine.
    With a `profiled` benchmark, it is the profile pass that runs.
    """

    matrix: dict[str, str]
    commits: list[tuple[str, dict[str, str]]]
    goal: Goal | None = None
    done: int = 0
    gives_way: bool = False
    profiled: str | None = None

    def job(self, job: Job) -> Job:
        return profile_job(job, [self.profiled]) if self.profiled and job.backend.profile else job

    def sides(self, invocation: Invocation) -> list[Side]:
        folder, baseline = invocation.request.suite_file.parent, invocation.plan.baseline
        return [invocation.side(at_ref(folder, sha, baseline), tags) for sha, tags in self.commits]


class Rounds(Iterable[Job]):
    """The job once for each time that every side is to run it. `gave_way` says that this was cut short."""

    def __init__(
        self, invocation: Invocation, job: Job, assignment: Assignment, seconds: float, is_wanted: Callable[[], bool]
    ) -> None:
        self.sides = assignment.sides(invocation)
        self.gave_way = False
        self._is_wanted = is_wanted if assignment.gives_way else bool
        self._rounds: Iterable[Job] = [job]
        if assignment.goal:
            question = Question(self.sides[0], self.sides[1], assignment.goal)
            self._rounds = turns(invocation, job, question, Budget(seconds), assignment.done)

    def __iter__(self) -> Iterator[Job]:
        for number, due in enumerate(self._rounds):
            if number and self._is_wanted():
                self.gave_way = True
                return
            yield due
