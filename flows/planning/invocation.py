"""One run of a flow: its plan, its id, and the problems that it has met."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from flows.checkouts.checkout import Checkout
from flows.checkouts.revision import Revision
from flows.isolation.guard import Guard
from flows.orchestration.steps import current_flow_run
from flows.planning.plan import Plan
from flows.suite.jobs import Job
from flows.system.console import say
from warehouse.commits.recording import record_commits
from warehouse.home import local_folder
from warehouse.loading.run import short_hash
from warehouse.masking import masked
from warehouse.reports.text import first_few
from warehouse.store.database import Database
from warehouse.store.delta.log import Snapshot
from warehouse.store.errors import explaining
from warehouse.store.landing import Landing

# Not "side", which is a common param.
SIDE_TAG = "ab_side"
# Names one comparison of a bisection or an investigation.
STEP_TAG = "ab_step"
MESSAGE_LENGTH = 2000


@dataclass(frozen=True, eq=False)
class Side:
    """A revision to measure, and the tags that its runs get."""

    checkout: Checkout
    tags: dict[str, str] = field(default_factory=dict)

    @property
    def suffix(self) -> str:
        """What follows a job's title, to tell the sides apart."""
        revision = self.checkout.revision
        return f" at {revision.commit.sha[:7]}" if revision.commit and not revision.in_place else ""


class Invocation:
    """A worker's flow run passes the `invocation_id` of the flow run that sent it."""

    def __init__(self, plan: Plan, invocation_id: str | None = None) -> None:
        flow_run = current_flow_run()
        self.plan = plan
        self.request = plan.request
        self.suite = plan.suite
        self.local_home = local_folder(plan.request.home)
        self.flow_run_id = str(flow_run.id)
        # Retry in the UI keeps the flow run's id and raises its count. Resume keeps both, and so goes on with the id.
        self.id = invocation_id or short_hash(self.flow_run_id, flow_run.run_count)
        # By job, the first device that it leased. It keeps to that one, so that its runs can be compared.
        self.first_devices: dict[str, str] = {}
        # By job, what kept it from landing as ok.
        self.problems: dict[str, str] = {}
        # By job, the last lines that it printed before it failed.
        self.last_lines: dict[str, str] = {}
        self._snapshot: Snapshot | None = None
        with self.database() as database:
            earlier = "SELECT backend, matrix, tags FROM stored_runs WHERE invocation_id = $1 AND status = 'ok'"
            self._before_pause = list(database.query(earlier, self.id))

    def prepare(self) -> None:
        """Records the planned commits. A warehouse that cannot be written fails here, before anything is measured."""
        Landing(self.request.home, self.id).discard()
        self.record_commits([self.plan.revision, self.plan.against])
        if edits := self.plan.revision.edits:
            say(
                f"There are uncommitted changes in {first_few(list(edits.files))}, so this folder's runs are marked "
                "dirty and will be no baseline. Commit them, or have git ignore what is no code."
            )

    def report_problem(self, title: str, problem: str, last_lines: str = "") -> None:
        self.problems[title], self.last_lines[title] = masked(problem), masked(last_lines)
        say(f"{title}: {problem}", logging.ERROR)

    def failure_message(self) -> str:
        """The first line of each problem, and then how the first one's output ended."""
        causes = "; ".join(f"{title}: {problem.splitlines()[0]}" for title, problem in self.problems.items())
        return "\n".join([causes, *(lines[-MESSAGE_LENGTH:] for lines in self.last_lines.values() if lines)][:2])

    def side(self, revision: Revision, tags: dict[str, str] | None = None) -> Side:
        return Side(Checkout(self.request.suite_file.parent, revision, self.local_home, self.plan.overlay), tags or {})

    @cached_property
    def sides(self) -> list[Side]:
        if self.plan.against is None:
            return [self.side(self.plan.revision)]
        return [self.side(self.plan.against, {SIDE_TAG: "a"}), self.side(self.plan.revision, {SIDE_TAG: "b"})]

    def guard(self, job: Job, side: Side) -> Guard:
        return Guard(job, side.checkout, takes_turns=bool(side.tags))

    def record_commits(self, revisions: Iterable[Revision | None]) -> None:
        """Stores the commits that are about to be measured, and what has become of those measured before."""
        planned = {revision.commit.sha: revision.branch for revision in revisions if revision and revision.commit}
        if planned:
            with self.database() as database:
                record_commits(database, self.request.suite_file.parent, self.plan.baseline, planned)

    def landed_before(self, job: Job, side: Side) -> int:
        """How many ok runs of the job this invocation had made when it was paused. A step counts its own."""
        if STEP_TAG in side.tags:
            return 0
        runs = (run for run in self._before_pause if (run["backend"], run["matrix"]) == (job.lands_as, job.matrix))
        return sum(run["tags"].get(SIDE_TAG) == side.tags.get(SIDE_TAG) for run in runs)

    def database(self) -> Database:
        return Database(self.request.home)

    def snapshot(self) -> Snapshot:
        """The warehouse as it is now. Its log is read again only if someone else has written to it."""
        with explaining("open", self.request.home):
            if not (self._snapshot and self._snapshot.is_newest()):
                self._snapshot = Snapshot(self.request.home)
        return self._snapshot

    @property
    def known_version(self) -> int | None:
        return self._snapshot.version if self._snapshot else None
