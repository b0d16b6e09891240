"""Compares commits for a bisection, each pair of them by new runs in turns."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from flows.benchmark import measure
from flows.checkouts.checkout import Checkout
from flows.checkouts.revision import at_ref
from flows.measuring.build_cache import Builds
from flows.measuring.trial import Landed
from flows.measuring.turns import Budget, Question, look, turns
from flows.planning.invocation import SIDE_TAG, Side
from flows.suite.jobs import Job, backends_in_order, jobs_of
from warehouse.reports.comparison.gate import Limits
from warehouse.rows import Row

# Counts the comparisons of a bisection, which all share one invocation.
STEP_TAG = "ab_step"


class Comparisons:
    """`latest` has the last runs, and `asked` the last question about each two commits."""

    def __init__(self, builds: Builds) -> None:
        self.latest: list[Landed] = []
        self.asked: dict[tuple[str, str], Question] = {}
        self._invocation = builds.invocation
        self._builds = builds
        self._count = 0
        self._checkouts: dict[str, Checkout] = {}
        self._provided: set[tuple[str, str]] = set()

    def compare(
        self,
        job: Job,
        shas: tuple[str, str],
        benchmarks: Sequence[str],
        pct: float,
        undecided: Callable[[list[Row]], list[Row]],
        *,
        seeks_faster: bool = False,
    ) -> list[Row] | None:
        """The rows of gate_standings from the first commit to the second, or back. None if either fails."""
        if not all(self._provide_needs(job, sha) for sha in shas):
            return None
        self._count += 1
        a, b = (
            self._side(sha, {SIDE_TAG: side, STEP_TAG: str(self._count)}) for sha, side in zip(shas, "ab", strict=True)
        )
        self.asked[shas] = question = Question(a, b, Limits(pct, honours_acceptances=False), benchmarks, undecided)
        if seeks_faster:
            question = replace(question, a=b, b=a)
        rounds = turns(self._invocation, job, question, Budget(self._invocation.plan.budget))
        self.latest = measure(self._builds, job, [a, b], rounds, after=self.latest)
        return look(self._invocation, job, question) if all(each.is_ok for each in self.latest) else None

    def run_beside(self, job: Job, question: Question) -> bool:
        """Adds a run of another job to each side of a comparison. False if either fails."""
        sides = [question.a, question.b]
        return all(self._provide_needs(job, side.checkout.revision.sha or "") for side in sides) and self._once(
            job, sides
        )

    def _once(self, job: Job, sides: list[Side]) -> bool:
        self.latest = measure(self._builds, job, sides, [job], after=self.latest)
        return all(each.is_ok for each in self.latest)

    def _provide_needs(self, job: Job, sha: str) -> bool:
        suite = self._invocation.suite
        for need in backends_in_order(suite, [job.name]):
            if need != job.name and (sha, need) not in self._provided:
                if not all(self._once(needed, [self._side(sha, {})]) for needed in jobs_of(suite, need)):
                    return False
                self._provided.add((sha, need))
        return True

    def _side(self, sha: str, tags: dict[str, str]) -> Side:
        invocation = self._invocation
        if sha not in self._checkouts:
            revision = at_ref(invocation.request.suite_file.parent, sha, invocation.plan.baseline)
            self._checkouts[sha] = invocation.side(revision).checkout
            invocation.record_commits([revision])
        return Side(self._checkouts[sha], tags)
