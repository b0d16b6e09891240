"""A bisection from its question to its answer: which series changed, at which commit, and in which ops."""

import math
from dataclasses import dataclass, replace
from functools import partial

from flows.bisecting.history import described, first_parent_line
from flows.bisecting.search import Narrowed, search
from flows.comparing.comparisons import Comparisons
from flows.measuring.goal import Goal
from flows.measuring.turns import look
from flows.planning.invocation import Invocation
from flows.planning.selection import check_patterns
from flows.suite.jobs import Job, jobs_of
from flows.system.console import say
from warehouse.errors import InputError, RunError
from warehouse.reports.bisection import Bisected
from warehouse.reports.cases import case_name
from warehouse.reports.comparison.gate import Limits
from warehouse.reports.text import counted, first_few, percent
from warehouse.rows import Row

# GOOD and BAD run in turns until they differ, or a change of this many percent is excluded.
SMALLEST_STEP_PCT = 1


@dataclass(frozen=True)
class Bisection:
    """`commits` run from GOOD to BAD. Only series that fit `pattern` and have all of `params` count."""

    invocation: Invocation
    comparisons: Comparisons
    commits: list[str]
    pattern: str
    params: dict[str, str]

    def run(self) -> Bisected:
        job, whole = self._clearest_change()
        name, change = case_name(whole), percent(whole["delta_pct"])
        if whole["verdict"] == "same" and whole["is_known"]:
            return Bisected(f"GOOD and BAD do not differ in {name}: {change}, {whole['reason']}.")
        if not _differs(whole):
            return Bisected(
                f"GOOD and BAD do not differ clearly enough to search, in {name}: {change}, {whole['reason']}. "
                "Raise --max-repeats and --budget."
            )
        say(f"{name} changes by {change} over {counted(len(self.commits) - 1, 'commit')}")
        compare = partial(self._compare, job, whole)
        found = search(self.commits, _size_pct(whole), compare)
        line = first_parent_line(self.invocation.request.suite_file.parent, found.before, found.after)
        if found.is_confirmed and line[0] != found.before and len(line) > 1:
            say(f"GOOD is on a branch that {found.after[:7]} has merged, so the search goes on from {line[0][:7]}")
            if (on_the_line := search(line, _size_pct(whole), compare)).is_confirmed:
                return replace(self, commits=line)._answer(job, whole, on_the_line)
            found = replace(found, is_confirmed=False)
        return self._answer(job, whole, found)

    def _clearest_change(self) -> tuple[Job, Row]:
        """From GOOD to BAD. A slowdown is what people look for, also where another size of the benchmark got faster."""
        invocation, ends = self.invocation, (self.commits[0], self.commits[-1])
        patterns = (self.pattern,)
        goal = Goal(Limits(SMALLEST_STEP_PCT, honours_acceptances=False), patterns, "one is slower", (), self.params)
        found: list[tuple[Job, Row]] = []
        failed = []
        for job in self._jobs():
            rows = self.comparisons.compare(job, ends, goal)
            failed += [job.title] if rows is None else []
            found += [(job, row) for row in rows or [] if row["is_primary"]]
            if any(row["verdict"] == "slower" for _, row in found):
                break
        if found:
            return min(found, key=lambda pair: (not _differs(pair[1]), pair[1]["verdict"] != "slower", _q(pair[1])))
        if failed:
            raise RunError(
                f"{failed[0]} cannot be measured at both {ends[0][:7]} and {ends[1][:7]}",
                remedy="Choose ends that build and run.",
            )
        with invocation.database() as database:
            check_patterns(database, invocation.id, patterns)
        raise InputError(
            f"{ends[0][:7]} and {ends[1][:7]} do not both report {self.pattern!r}"
            + (" with those params" if self.params else ""),
            remedy="`benchhouse history` lists the series.",
        )

    def _jobs(self) -> list[Job]:
        jobs = (job for name in self.invocation.plan.placements for job in jobs_of(self.invocation.suite, name))
        return [job for job in jobs if all(self.params.get(key, value) == value for key, value in job.matrix.items())]

    def _compare(self, job: Job, whole: Row, older: str, newer: str, pct: float) -> Row | None:
        say(f"Comparing {self._described(newer)} with {older[:7]}")
        goal = Goal.of_series([whole], pct, seeks_faster=whole["verdict"] == "faster")
        return next(iter(self.comparisons.compare(job, (older, newer), goal) or []), None)

    def _answer(self, job: Job, whole: Row, found: Narrowed) -> Bisected:
        before, after = found.before, found.after
        forwards = replace(self.comparisons.asked[before, after], goal=Goal.of_series([whole], SMALLEST_STEP_PCT))
        step = forwards.goal.wanted(look(self.invocation, job, forwards))[0]
        suspects = self.commits[self.commits.index(before) + 1 : self.commits.index(after) + 1]
        trail = [(self._described(sha), found.trail[sha]) for sha in self.commits if sha in found.trail]
        change = f"{case_name(whole)} got {whole['verdict']} by {percent(step['delta_pct'])}"
        step |= {"previous_commit_sha": before, "commit_sha": None, "untested_shas": suspects}
        if not found.is_confirmed:
            headline = f"{change} in {before[:7]}..{after[:7]}, but runs in turns confirm no one commit behind it."
            return Bisected(headline, step, whole["delta_pct"], trail)
        if len(suspects) > 1:
            names = first_few([self._described(sha) for sha in suspects], 5)
            headline = f"{change} in {before[:7]}..{after[:7]}, of which only the last can be measured: {names}"
        else:
            headline = f"{change} at {self._described(after)}"
            step |= {"commit_sha": after, "untested_shas": []}
        causes = self.comparisons.explain(job, (before, after), whole)
        return Bisected(headline, step, whole["delta_pct"], trail, causes)

    def _described(self, sha: str) -> str:
        return described(self.invocation.request.suite_file.parent, sha)


def _size_pct(row: Row) -> float:
    """How much worse the slower side is than the faster. Any change from zero is as large as another."""
    faster, slower = (row["value_a"], row["value_b"])[:: 1 if row["verdict"] == "slower" else -1]
    return float(abs(100 * (slower - faster) / faster)) if faster else 100.0


def _q(row: Row) -> float:
    return math.inf if row["q_value"] is None else float(row["q_value"])


def _differs(row: Row) -> bool:
    return row["verdict"] in ("slower", "faster")
