"""A bisection from its question to its finding: which series changed, at which commit, and in which ops."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from flows.bisecting.comparisons import Comparisons
from flows.bisecting.history import described
from flows.bisecting.search import Narrowed, search
from flows.measuring.turns import look, unknown, unsettled
from flows.planning.invocation import Invocation
from flows.planning.selection import check_patterns
from flows.suite.jobs import Job, jobs_of
from flows.system.console import say
from warehouse.errors import InputError, RunError
from warehouse.reports.bisection import Finding
from warehouse.reports.cases import case_name
from warehouse.reports.comparison.query import compare
from warehouse.reports.text import counted, first_few, percent
from warehouse.rows import Row, Rows
from warehouse.selectors import selector_of

# GOOD and BAD run in turns until they differ, or a change of this many percent is excluded.
SMALLEST_STEP_PCT = 1


@dataclass(frozen=True)
class Bisection:
    """`commits` run from GOOD to BAD. Only series that fit `pattern` and have all of `params` count."""

    invocation: Invocation
    comparisons: Comparisons
    commits: list[str]
    pattern: str
    params: Mapping[str, str]

    def run(self) -> Finding:
        job, whole = self._clearest_change()
        name, change = case_name(whole), percent(whole["delta_pct"])
        if whole["verdict"] == "same" and whole["is_known"]:
            return Finding(f"GOOD and BAD do not differ in {name}: {change}, {whole['reason']}.")
        if not _differs(whole):
            return Finding(
                f"GOOD and BAD do not differ clearly enough to search, in {name}: {change}, {whole['reason']}. "
                "Raise --max-repeats and --budget."
            )
        say(f"{name} changes by {change} over {counted(len(self.commits) - 1, 'commit')}")
        return self._finding(job, whole, search(self.commits, _size_pct(whole), partial(self._compare, job, whole)))

    def _clearest_change(self) -> tuple[Job, Row]:
        """From GOOD to BAD. A slowdown is what people look for, also where another size of the benchmark got faster."""
        invocation, ends = self.invocation, (self.commits[0], self.commits[-1])
        patterns = [self.pattern]
        found: list[tuple[Job, Row]] = []
        failed = []
        for job in self._jobs():
            rows = self.comparisons.compare(job, ends, patterns, SMALLEST_STEP_PCT, self._until_one_is_slower)
            failed += [job.title] if rows is None else []
            found += [(job, row) for row in self._wanted(rows or [])]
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

    def _wanted(self, rows: list[Row]) -> list[Row]:
        return [row for row in rows if row["is_primary"] and self.params.items() <= row["params"].items()]

    def _until_one_is_slower(self, rows: list[Row]) -> list[Row]:
        wanted = self._wanted(rows)
        return [] if any(row["verdict"] == "slower" and row["is_known"] for row in wanted) else unknown(wanted)

    def _compare(self, job: Job, whole: Row, older: str, newer: str, pct: float) -> Row | None:
        say(f"Comparing {self._described(newer)} with {older[:7]}")
        rows = self.comparisons.compare(
            job,
            (older, newer),
            [whole["benchmark"]],
            pct,
            lambda rows: unsettled(_like(whole, rows)),
            seeks_faster=whole["verdict"] == "faster",
        )
        row = next(iter(_like(whole, rows or [])), None)
        return row if row and row["noise_source"] else None

    def _finding(self, job: Job, whole: Row, found: Narrowed) -> Finding:
        before, after = found.before, found.after
        step = _like(whole, look(self.invocation, job, self.comparisons.asked[before, after]))[0]
        suspects = self.commits[self.commits.index(before) + 1 : self.commits.index(after) + 1]
        trail = [(self._described(sha), found.trail[sha]) for sha in self.commits if sha in found.trail]
        change = f"{case_name(whole)} got {whole['verdict']} by {percent(step['delta_pct'])}"
        step |= {"previous_commit_sha": before, "commit_sha": None, "untested_shas": suspects}
        if not found.is_confirmed:
            headline = f"{change} in {before[:7]}..{after[:7]}, but runs in turns confirm no one commit behind it."
            return Finding(headline, step, whole["delta_pct"], trail)
        if len(suspects) > 1:
            names = first_few([self._described(sha) for sha in suspects], 5)
            headline = f"{change} in {before[:7]}..{after[:7]}, of which only the last can be measured: {names}"
        else:
            headline = f"{change} at {self._described(after)}"
            step |= {"commit_sha": after, "untested_shas": []}
        return Finding(headline, step, whole["delta_pct"], trail, self._ops(job, whole, before, after))

    def _ops(self, job: Job, whole: Row, before: str, after: str) -> Rows | None:
        """The ops that explain the step, from the job's own profile or else from another of the suite."""
        invocation, suite = self.invocation, self.invocation.suite
        with invocation.database() as database:
            profiled = "SELECT DISTINCT backend, matrix FROM runs WHERE suite = $1 AND op_count > 0"
            known = [tuple(row) for row in database.query(profiled, suite.name).values]
        others = [other for name in invocation.plan.placements for other in jobs_of(suite, name)]
        if not (profiler := next((each for each in (job, *others) if (each.name, each.matrix) in known), None)):
            return None
        question = self.comparisons.asked[before, after]
        if profiler != job and not self.comparisons.run_beside(profiler, question):
            return None
        a, b = (selector_of({"invocation_id": invocation.id} | side.tags) for side in (question.a, question.b))
        with invocation.database() as database:
            return compare(database, a, b, benchmarks=[whole["benchmark"]]).ops

    def _described(self, sha: str) -> str:
        return described(self.invocation.request.suite_file.parent, sha)


def _like(series: Row, rows: list[Row]) -> list[Row]:
    fields = ("benchmark", "params", "occurrence", "metric")
    return [row for row in rows if all(row[field] == series[field] for field in fields)]


def _size_pct(row: Row) -> float:
    """How much worse the slower side is than the faster. Any change from zero is as large as another."""
    faster, slower = (row["value_a"], row["value_b"])[:: 1 if row["verdict"] == "slower" else -1]
    return float(abs(100 * (slower - faster) / faster)) if faster else 100.0


def _q(row: Row) -> float:
    return math.inf if row["q_value"] is None else float(row["q_value"])


def _differs(row: Row) -> bool:
    return row["verdict"] in ("slower", "faster")
