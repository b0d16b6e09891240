"""The search of a bisection: it shows that the ends differ, halves the range, then checks the step that is left."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from flows.bisecting.evidence import Evidence
from flows.bisecting.history import described
from flows.planning.invocation import Invocation
from flows.suite.jobs import Job, jobs_of
from flows.system.console import say, warn
from warehouse.errors import InputError, RunError
from warehouse.reports.bisection import Finding
from warehouse.reports.cases import case_name
from warehouse.reports.text import percent
from warehouse.rows import Row, Rows
from warehouse.selectors import selector_of

RUNS_AT_THE_ENDS = 3
RUNS_IN_BETWEEN = 2
# Stricter than a single comparison, because the evidence is looked at after every repeat.
DECIDING_P = 0.01


@dataclass(frozen=True)
class Question:
    """What a bisection is asked. `commits` run from GOOD to BAD."""

    commits: list[str]
    benchmark: str
    params: Mapping[str, str]
    most_repeats: int

    def allows(self, params: Mapping[str, str]) -> bool:
        return self.params.items() <= params.items()


@dataclass
class Search:
    invocation: Invocation
    evidence: Evidence
    question: Question
    judged: dict[str, str] = field(default_factory=dict)

    def run(self) -> Finding:
        """Searches, and again on new runs only if that fails: the machine's speed may have changed since."""
        jobs = self._jobs()
        has_stored_runs = any(
            run["invocation_id"] != self.invocation.id
            for run in self.evidence.query(
                "FROM runs WHERE suite = $1 AND commit_sha IN $2", self.invocation.suite.name, self.question.commits
            )
        )
        finding = self._search(jobs)
        if finding.step or not has_stored_runs:
            return finding
        say("The stored runs lead to no commit. Searching again, with new runs only.")
        self.evidence.only = self.invocation.id
        return self._search(jobs)

    def _search(self, jobs: list[Job]) -> Finding:
        commits = self.question.commits
        good, bad = commits[0], commits[-1]
        job, whole = self._compare(jobs, good, bad)
        name, change = case_name(whole), percent(whole["delta_pct"])
        if whole["verdict"] == "same":
            return Finding(f"GOOD and BAD do not differ in {name}: {change}, {whole['reason']}.")
        if not _differs(whole):
            return Finding(
                f"GOOD and BAD do not differ clearly enough to search, in {name}: {change}. Raise --max-repeats."
            )
        say(f"{name} changes by {change} over {len(commits) - 1} commits")
        self.judged = {good: "good", bad: "bad"}
        before, after = self._narrow(job, whole["series_id_b"])
        last_step = self._check(job, before, after, whole["series_id_b"])
        trail = [(self._described(sha), self.judged[sha]) for sha in commits if sha in self.judged]
        if last_step["verdict"] != whole["verdict"]:
            return Finding(
                f"{name} changes by {change} from GOOD to BAD, but no single commit is"
                f" clearly behind it. The search ended at {self._described(after)}: {last_step['reason']}.",
                trail=trail,
            )
        untested = commits[commits.index(before) + 1 : commits.index(after)]
        suspects = " or ".join(self._described(sha) for sha in (*untested, after))
        return Finding(
            f"{name} got {whole['verdict']} by {percent(last_step['delta_pct'])} at {suspects}",
            last_step | {"commit_sha": after, "previous_commit_sha": before, "untested_shas": untested},
            whole["delta_pct"],
            trail,
            self._ops(job, before, after),
        )

    def _jobs(self) -> list[Job]:
        """Those that report the benchmark. If none is known to, each is run once at BAD to see."""
        suite, name = self.invocation.suite, self.question.benchmark
        jobs = [job for backend in self.invocation.plan.placements for job in jobs_of(suite, backend)]
        known: list[Row] = []
        for explore in (False, True):
            for job in jobs if explore else []:
                self.evidence.at_least(1, job, self.question.commits[-1:])
            known = list(
                self.evidence.query(
                    "SELECT DISTINCT backend, matrix, host, device, device_id, benchmark, params FROM results"
                    " WHERE suite = $1 AND is_primary AND status = 'ok'",
                    suite.name,
                )
            )
            wanted = [row for row in known if row["benchmark"] == name and self.question.allows(row["params"])]
            if found := [job for job in jobs if any(self.evidence.is_from(row, job) for row in wanted)]:
                return found
        if self.invocation.problems and not known:
            raise RunError("BAD cannot be measured", remedy="Choose a commit that builds and runs.")
        raise InputError(
            f"suite {suite.name} reports no benchmark {name!r}"
            + (" with those params" if self.question.params else ""),
            remedy=f"It reports {', '.join(sorted({case_name(row) for row in known})[:20])}.",
        )

    def _compare(self, jobs: list[Job], a: str, b: str, series_id: str | None = None) -> tuple[Job, Row]:
        """Repeats until a series clearly differs or the repeats are spent, and gives the clearest."""
        for count in range(RUNS_AT_THE_ENDS, self.question.most_repeats + 1):
            pairs = []
            for job in jobs:
                if not self.evidence.at_least(count, job, [a, b]):
                    raise RunError(
                        f"{job.title} cannot be measured at both {a[:7]} and {b[:7]}",
                        remedy="Choose ends that build and run.",
                    )
                pairs += [(job, row) for row in self._pairs(job, a, b, series_id)]
            if not pairs:
                raise InputError(f"{a[:7]} and {b[:7]} do not both report {self.question.benchmark!r}")
            # A slowdown is what people look for, also where another size of the benchmark got faster.
            best = min(
                pairs, key=lambda pair: (not _differs(pair[1]), pair[1]["verdict"] != "slower", _q_value(pair[1]))
            )
            if _differs(best[1]):
                break
        return best

    def _check(self, job: Job, before: str, after: str, series_id: str) -> Row:
        """The step between two commits, from runs of both that one flow made."""
        usual = self.evidence.only
        earlier = self.evidence.measured_together(RUNS_AT_THE_ENDS, job, before, after)
        try:
            self.evidence.only = earlier
            if earlier != self.invocation.id:
                for row in self._pairs(job, before, after, series_id):
                    if _differs(row):
                        return row
            self.evidence.only = self.invocation.id
            return self._compare([job], before, after, series_id)[1]
        finally:
            self.evidence.only = usual

    def _pairs(self, job: Job, a: str, b: str, series_id: str | None) -> list[Row]:
        sides = (self._selector(job, sha, benchmark=self.question.benchmark) for sha in (a, b))
        rows = self.evidence.query("FROM ab_delta($1, $2) WHERE is_primary AND runs_a > 0 AND runs_b > 0", *sides)
        return [row for row in rows if self.question.allows(row["params"]) and series_id in (None, row["series_id_b"])]

    def _narrow(self, job: Job, series_id: str) -> tuple[str, str]:
        """The last commit at the good level, and the first at the bad."""
        commits = list(self.question.commits)
        while len(commits) > 2:
            middle = len(commits) // 2
            self.judged[commits[middle]] = side = self._place(job, series_id, commits[middle])
            say(f"{self._described(commits[middle])} is {side}")
            if side == "skipped":
                del commits[middle]
            else:
                commits = commits[middle:] if side.endswith("good") else commits[: middle + 1]
        return commits[0], commits[1]

    def _place(self, job: Job, series_id: str, sha: str) -> str:
        good, bad = self.question.commits[0], self.question.commits[-1]
        for count in range(RUNS_IN_BETWEEN, self.question.most_repeats + 1):
            if not self.evidence.at_least(count, job, [sha], trust_failures=True):
                return "skipped"
            self.evidence.at_least(count, job, [good, bad])
            (place,) = self.evidence.query(
                "FROM bisect_position($1, $2, $3, $4, $5)", series_id, good, sha, bad, self.evidence.only
            )
            if place["position"] is None:
                return "skipped"
            side = "bad" if place["position"] > 0.5 else "good"
            if place["p_value"] <= DECIDING_P:
                return side
        warn(f"{sha[:7]} lies between the two levels even after {self.question.most_repeats} runs")
        return f"nearer to {side}"

    def _ops(self, job: Job, before: str, after: str) -> Rows | None:
        """The op groups that changed most, from the job's own profile or else from another of the suite."""
        suite = self.invocation.suite
        profiled = self.evidence.query("FROM runs WHERE suite = $1 AND op_count > 0", suite.name)
        others = [other for name in self.invocation.plan.placements for other in jobs_of(suite, name)]
        for candidate in (job, *others):
            if any(self.evidence.is_from(run, candidate) for run in profiled):
                if not self.evidence.at_least(1, candidate, [before, after]):
                    return None
                sides = (self._selector(candidate, sha) for sha in (before, after))
                return self.evidence.query(
                    "FROM op_delta($1, $2) WHERE delta_usec != 0 ORDER BY abs(delta_usec) DESC", *sides
                )
        return None

    def _selector(self, job: Job, sha: str, **more: str) -> str:
        terms = {
            "suite": self.invocation.suite.name,
            "backend": job.name,
            "host": self.evidence.host(job),
            "invocation_id": self.evidence.only,
            **job.matrix,
            "dirty": "false",
            "commit_sha": sha,
            **more,
        }
        return selector_of({key: value for key, value in terms.items() if value})

    def _described(self, sha: str) -> str:
        return described(self.invocation.request.suite_file.parent, sha)


def _q_value(row: Row) -> float:
    return 1.0 if row["q_value"] is None else float(row["q_value"])


def _differs(row: Row) -> bool:
    return row["verdict"] in ("slower", "faster") and _q_value(row) <= DECIDING_P
