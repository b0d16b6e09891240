"""Compares commits by runs in turns. Asked the same again after a pause or a restart, it goes on where it was."""

import time
from collections import Counter
from dataclasses import replace

from flows.benchmark import measure
from flows.comparing.assignment import Assignment, Rounds
from flows.measuring.build_cache import Builds
from flows.measuring.goal import Goal, series_key
from flows.measuring.profiling import PROFILED_PAIRS
from flows.measuring.trial import Landed
from flows.measuring.turns import Question, look, selectors
from flows.planning.invocation import SIDE_TAG, STEP_TAG
from flows.queues.delegation import GAVE_WAY, delegate, receive
from flows.suite.jobs import Job, backends_in_order, jobs_of
from flows.system import priority
from flows.system.console import warn
from warehouse.errors import RunError
from warehouse.loading.run import PROFILED_TAG, short_hash
from warehouse.reports.comparison.causes import Causes
from warehouse.reports.comparison.query import explain
from warehouse.rows import Row

# How many of the benchmarks of one comparison get a profile pass.
PROFILED_BENCHMARKS = 3

_RUNS_OF_STEP = f"""
SELECT invocation_id, commit_sha, backend, matrix, status, error, failed_command, tags['{SIDE_TAG}'] AS side,
    tags['{PROFILED_TAG}'] AS profiled
FROM runs WHERE tags['{STEP_TAG}'] = $1 ORDER BY landed_at
"""
_JOBS_THAT_RAN = "SELECT backend, matrix, max(op_count) > 0 AS has_ops FROM runs WHERE suite = $1 GROUP BY ALL"


class OutOfBudgetError(Exception):
    """The time for all comparisons together has run out."""


class Comparisons:
    """`latest` has the last runs, and `asked` the last question about each two commits.

    With `seconds`, they are background work: all share that much time, and give way to other flows. Otherwise each
    has the plan's budget, and ends with what is known by then.
    """

    def __init__(self, builds: Builds, seconds: float | None = None) -> None:
        self.latest: list[Landed] = []
        self.asked: dict[tuple[str, str], Question] = {}
        # The last question about each series at two commits. Series that broke together may have had different ones.
        self._asked_about: dict[tuple[tuple[str, str], str], Question] = {}
        self._invocation = builds.invocation
        self._builds = builds
        self._seconds = seconds
        self.begin(builds.invocation.id)

    def begin(self, scope: str, tags: dict[str, str] | None = None) -> None:
        """Starts a line of questions. The same questions in the same `scope` get the same runs, with these tags."""
        self._builds.close()
        self._scope, self._tags = scope, tags or {}
        self._counts: Counter[str] = Counter()
        self._provided: set[tuple[str, str]] = set()
        self._have_run: set[str] = set()
        # The jobs whose profile has failed, each with its step. They are not tried again for the next benchmark.
        self._unprofiled: set[tuple[str, str]] = set()

    def compare(self, job: Job, shas: tuple[str, str], goal: Goal) -> list[Row] | None:
        """The rows of gate_standings that the goal is about. None if either commit cannot be measured."""
        invocation, plan = self._invocation, self._invocation.plan
        recipe = (job.title, job.backend.model_dump(), plan.overlay.hash)
        asking = short_hash(self._scope, recipe, shas, goal.benchmarks, goal.series)
        self._counts[asking] += 1
        tags = self._tags | {STEP_TAG: short_hash(asking, self._counts[asking])}
        commits = [(sha, tags | {SIDE_TAG: side}) for sha, side in zip(shas, "ab", strict=True)]
        assignment = Assignment(job.matrix, commits, goal, gives_way=self._seconds is not None)
        a, b = assignment.sides(invocation)
        self.asked[shas] = question = Question(a, b, goal)
        self._asked_about |= {(shas, key): question for key in goal.series}
        may_go_on, has_tried = True, False
        while True:
            with invocation.database() as database:
                runs = list(database.query(_RUNS_OF_STEP, tags[STEP_TAG]))
            # The step may also hold the runs of a profiler, whose failure says nothing of the benchmark.
            needed = backends_in_order(invocation.suite, [job.name])
            if self._has_failed([run for run in runs if run["backend"] in needed], has_tried):
                return None
            own = Counter(run["side"] for run in runs if (run["backend"], run["status"]) == (job.name, "ok"))
            done = min(own["a"], own["b"])
            self._have_run.update(shas if done else ())
            rows = look(invocation, job, question) if done else []
            is_decided = done >= plan.repeats and not goal.undecided(rows)
            if is_decided or done >= plan.most_repeats or (done and not rows):
                return goal.wanted(rows)
            if not may_go_on:
                if self._seconds is None:
                    return goal.wanted(rows)
                raise OutOfBudgetError
            is_provided = all(self._provide_needs(job, sha, tags) for sha in shas)
            may_go_on, has_tried = is_provided and self._carry_out(job, replace(assignment, done=done)), True

    def explain(self, job: Job, shas: tuple[str, str], series: Row) -> Causes:
        """What explains a series in its last comparison at two commits.

        It comes from the job's profile pass or, if it has none, from any op profile that the suite makes.
        """
        invocation, question = self._invocation, self._asked_about.get((shas, series_key(series)), self.asked[shas])
        sides = selectors(invocation, replace(question, goal=replace(question.goal, seeks_faster=False)))
        with invocation.database() as database:
            if not database.query("SELECT 1 WHERE measures_time($1)", series["unit"]):
                return Causes()
        commits = [(shas[0], question.a.tags), (shas[1], question.b.tags)]
        for profiler in [job] if job.backend.profile else self._profilers(job):
            benchmark = series["benchmark"] if profiler is job and job.backend.profile else None
            self._profile(profiler, Assignment(profiler.matrix, commits, profiled=benchmark))
            with invocation.database() as database:
                if (causes := explain(database, *sides, series)).has_profiles:
                    return causes
        return Causes()

    def _profile(self, job: Job, assignment: Assignment) -> None:
        """Makes the pairs of profiles that are still missing."""
        due = assignment.job(job)
        tags = {key: value for key, value in assignment.commits[0][1].items() if key != SIDE_TAG}
        with self._invocation.database() as database:
            runs = database.query(_RUNS_OF_STEP, tags[STEP_TAG])
        own = [run for run in runs if (run["backend"], run["matrix"], run["side"]) == (due.lands_as, due.matrix, "b")]
        made = Counter(run["profiled"] for run in own)
        attempt = due.title, tags[STEP_TAG]
        if attempt in self._unprofiled or (due.profiled_benchmark not in made and len(made) >= PROFILED_BENCHMARKS):
            return
        for _ in range(PROFILED_PAIRS - made[due.profiled_benchmark]):
            try:
                if all(self._provide_needs(job, sha, tags) for sha, _ in assignment.commits):
                    self._carry_out(due, assignment)
            except RunError as error:
                warn(f"{due.title} gave no profile, which changes no verdict: {error}")
                self.latest = [Landed(is_ok=False)]
            if not self._went_well():
                self._unprofiled.add(attempt)
                return

    def _profilers(self, job: Job) -> list[Job]:
        """The first job that is known to make a profile. Failing that, one of each backend that has never run."""
        invocation = self._invocation
        with invocation.database() as database:
            known = list(database.query(_JOBS_THAT_RAN, invocation.suite.name))
        jobs = [job, *(other for name in invocation.plan.placements for other in jobs_of(invocation.suite, name))]
        profiled = [(row["backend"], row["matrix"]) for row in known if row["has_ops"]]
        new = {each.name: each for each in reversed(jobs) if each.name not in {row["backend"] for row in known}}
        return [each for each in jobs if (each.name, each.matrix) in profiled][:1] or list(new.values())

    def _has_failed(self, runs: list[Row], has_tried: bool) -> bool:
        """Background work gives each failure one more night.

        It waits for that if the commit is not plainly at fault: no command failed, or the commit has run before.
        """
        failed = [run for run in runs if run["status"] not in ("ok", "cancelled")]
        if self._seconds is None or len({run["invocation_id"] for run in failed}) > 1:
            return bool(failed)
        if not (failed and has_tried) or self._went_well():
            return False
        if failed[-1]["failed_command"] and failed[-1]["commit_sha"] not in self._have_run:
            return True
        raise RunError(failed[-1]["error"])

    def _went_well(self) -> bool:
        return all(each.is_ok for each in self.latest)

    def _provide_needs(self, job: Job, sha: str, tags: dict[str, str]) -> bool:
        suite = self._invocation.suite
        for need in backends_in_order(suite, [job.name]):
            if need != job.name and (sha, need) not in self._provided:
                for needed in jobs_of(suite, need):
                    self._carry_out(needed, Assignment(needed.matrix, [(sha, tags)]))
                    if not self._went_well():
                        return False
                self._provided.add((sha, need))
        return True

    def _carry_out(self, job: Job, assignment: Assignment) -> bool:
        """Whether it gave way before it was finished."""
        invocation = self._invocation
        if self._seconds is not None:
            if self._seconds <= 0:
                raise OutOfBudgetError
            if priority.is_machine_wanted():
                self._builds.close()
                self._provided.clear()
                priority.give_way()
        seconds, began = self._seconds or invocation.plan.budget, time.monotonic()
        rounds = Rounds(invocation, job, assignment, seconds, priority.is_machine_wanted)
        invocation.record_commits(side.checkout.revision for side in rounds.sides)
        try:
            if job.backend.queue:
                return self._send(job, assignment, seconds)
            self.latest = measure(self._builds, job, rounds.sides, rounds, after=self.latest)
            has_failed_runs = any(run.status != "ok" for each in self.latest for run in each.runs)
            if not (self._went_well() or has_failed_runs or job.is_profile_pass):
                raise RunError(f"a run of {job.title} did not land")
            return rounds.gave_way
        finally:
            if self._seconds is not None:
                self._seconds -= time.monotonic() - began

    def _send(self, job: Job, assignment: Assignment, seconds: float) -> bool:
        # A worker on this machine may need the folders.
        self._builds.close()
        with delegate(self._invocation, job.name, self.latest, assignment, seconds) as delegation:
            delegation.wait()
        try:
            self.latest = [receive(self._invocation, delegation)]
        except RunError:
            if delegation.jobs_without_runs:
                raise
            self.latest = [Landed(is_ok=False)]
        return delegation.state_name == GAVE_WAY
