"""Runs of a suite at given commits: the stored ones where there are enough, new ones otherwise."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Any

from flows.benchmark import measure
from flows.checkouts.revision import at_ref
from flows.measuring.build_cache import Builds
from flows.measuring.trial import Landed
from flows.planning.invocation import Side
from flows.suite.jobs import Job, backends_in_order, jobs_of
from flows.system.console import say
from flows.system.waiting import machine_shared
from warehouse.rows import Rows


class Evidence:
    def __init__(self, builds: Builds) -> None:
        self.latest: list[Landed] = []
        # While set, only this invocation's runs count.
        self.only: str | None = None
        self._invocation = builds.invocation
        self._builds = builds
        self._sides: dict[str, Side] = {}
        self._provided: set[tuple[str, str]] = set()

    def query(self, sql: str, *parameters: Any) -> Rows:
        with machine_shared(f"bisecting {self._invocation.suite.name}"), self._invocation.database() as database:
            return database.query(sql, *parameters)

    def host(self, job: Job) -> str | None:
        return self._invocation.plan.placements[job.name].host(self._invocation.request.host, job.backend)

    def is_from(self, row: dict[str, Any], job: Job) -> bool:
        """Whether a row with a run's fields was measured by this job, on this host and device."""
        place = self._invocation.plan.placements[job.name]
        wanted = {"backend": job.name, "matrix": job.matrix, "host": self.host(job)}
        wanted |= {"device": place.kind, "device_id": place.named if (place.named or "").isdigit() else None}
        return all(value in (None, row[field]) for field, value in wanted.items())

    def runs(self, job: Job, sha: str) -> list[dict[str, Any]]:
        stored = self.query(
            "FROM runs WHERE suite = $1 AND commit_sha = $2 AND NOT dirty"
            " QUALIFY row_number() OVER (PARTITION BY measurement_id(run_id, content_hash, input_part)) = 1",
            self._invocation.suite.name,
            sha,
        )
        return [run for run in stored if self.is_from(run, job) and self.only in (None, run["invocation_id"])]

    def measured_together(self, count: int, job: Job, a: str, b: str) -> str:
        """The newest invocation that has that many ok runs at both commits; failing that, this one."""
        runs_a, runs_b = ([run for run in self.runs(job, sha) if run["status"] == "ok"] for sha in (a, b))
        both = Counter(run["invocation_id"] for run in runs_a) & Counter(run["invocation_id"] for run in runs_b)
        newest_first = (run["invocation_id"] for run in sorted(runs_b, key=lambda run: run["landed_at"], reverse=True))
        return next((invocation for invocation in newest_first if both[invocation] >= count), self._invocation.id)

    def at_least(self, count: int, job: Job, shas: Sequence[str], *, trust_failures: bool = False) -> bool:
        """Measures, in turns, until each commit has that many ok runs. False if one cannot be measured."""
        missing = {}
        for sha in shas:
            stored = self.runs(job, sha)
            missing[sha] = count - sum(run["status"] == "ok" for run in stored)
            broken = [run for run in stored if (run["status"], run["failed_command"]) == ("failed", "build")]
            if trust_failures and broken and missing[sha] == count:
                say(f"{sha[:7]} did not build in run {broken[0]['run_id']}; `benchhouse forget` that to try again")
                return False
        for turn in range(max(missing.values())):
            due = [sha for sha in shas if missing[sha] > turn]
            if not self.measure(job, random.sample(due, len(due))):
                return False
        return True

    def measure(self, job: Job, shas: Sequence[str]) -> bool:
        """One more run at each commit."""
        suite = self._invocation.suite
        needs = [name for name in backends_in_order(suite, [job.name]) if name != job.name]
        for sha, need in ((sha, need) for sha in shas for need in needs):
            if (sha, need) not in self._provided and not all(
                self._once(needed, [sha]) for needed in jobs_of(suite, need)
            ):
                return False
            self._provided.add((sha, need))
        return self._once(job, shas)

    def _once(self, job: Job, shas: Sequence[str]) -> bool:
        self.latest = measure(self._builds, job, [self._side(sha) for sha in shas], 1, after=self.latest)
        return all(landed.is_ok for landed in self.latest)

    def _side(self, sha: str) -> Side:
        if sha not in self._sides:
            folder = self._invocation.request.suite_file.parent
            self._sides[sha] = self._invocation.side(at_ref(folder, sha, self._invocation.plan.baseline))
            self._invocation.record_commits([self._sides[sha].checkout.revision])
        return self._sides[sha]
