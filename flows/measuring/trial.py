"""One try at measuring a job, and what becomes of it when the flow is paused or cancelled or the run cannot land."""

import shlex
import shutil
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Self

from prefect.exceptions import Pause

from flows.checkouts.overlay import OVERLAY_TAG
from flows.measuring.build_cache import Build
from flows.measuring.commands import after_failure
from flows.measuring.pending import BUILD_LOG, Collected, Parsed, Pending
from flows.planning.invocation import STEP_TAG, Invocation, Side
from flows.planning.selection import PARTIAL_TAG
from flows.suite.jobs import Job
from flows.system.console import warn
from flows.system.process import signals_ignored
from warehouse.loading.printed import RUN_LOG
from warehouse.loading.run import PROFILE_PASS_TAG, PROFILED_TAG, Run
from warehouse.readers.records import Setting
from warehouse.readers.values import canonical
from warehouse.reports.text import readable
from warehouse.store.landing import Landing
from warehouse.suite_file import names_by_alias

# How much of a failed command's output is searched for a missing file, and how much goes into the report.
LAST_BYTES = 16 << 10
LAST_LINES = 12


@dataclass(frozen=True)
class Landed:
    """What a trial put in the warehouse. `runs` is empty if it put nothing there, or if a worker did."""

    is_ok: bool
    runs: tuple[Run, ...] = ()


class Trial:
    """Which job is measured at which side, and the folder where its output waits to land."""

    def __init__(self, invocation: Invocation, job: Job, side: Side, repeat: int | None = None) -> None:
        self.invocation = invocation
        self.job = job
        self.side = side
        self.placement = invocation.plan.placements[job.name]
        self.title = f"{job.title}{side.suffix}" + (f" #{repeat}" if repeat else "")
        # The output of a hundred pairs would bury the progress between them. All of it is kept with the runs.
        self.is_quiet = STEP_TAG in side.tags or invocation.request.trigger == "backfill"
        self.is_quiet |= job.is_profile_pass or (bool(side.tags) and (repeat or 1) > 1)
        self.purpose = f"{invocation.suite.name}/{job.title}"
        # No run with this trial's id can have landed by then.
        self._earlier_version = invocation.known_version
        run = self._planned_run()
        self.pending = Pending.begin(invocation.local_home / "pending" / run.run_id, run)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: object) -> None:
        if error is None or not self.pending.folder.exists():
            return
        if isinstance(error, Pause):
            shutil.rmtree(self.pending.folder)
        elif self.pending.is_complete:
            self.not_landed(error)
        else:
            self._land_in_haste(error)

    def adopt(self, build: Build) -> None:
        """Every run of a build keeps that build's log and tool versions."""
        self.pending.note(self.pending.latest.run.tagged(**build.versions))
        if build.log:
            shutil.copyfile(build.log, self.pending.folder / BUILD_LOG)

    def parsed(self, collected: Collected) -> Parsed:
        def new_landing(run_id: str) -> Landing:
            return Landing(self.invocation.snapshot(), run_id, absent_at=self._earlier_version)

        return Parsed(self.pending, collected, new_landing)

    def land(self, parsed: Parsed) -> Landed:
        run = parsed.runs[0]
        output = "" if run.status == "ok" else self._last_output(run)
        if self.job.is_profile_pass and run.status != "ok":
            # It has measured nothing, and as a failed run it would count against its commit.
            parsed.discard()
            self._report(run.error or run.status)
            return Landed(is_ok=False)
        parsed.land()
        if run.status != "ok":
            advice = self.side.checkout.advice_on(output) if run.failed_command else None
            problem = "\n  ".join(filter(None, [run.error or run.status, advice]))
            self._report(problem, "\n".join(output.split("\n")[-LAST_LINES:]))
        return Landed(run.status == "ok", tuple(parsed.runs))

    def _report(self, problem: str, last_lines: str = "") -> None:
        if self.job.is_profile_pass:
            warn(f"{self.title} gave no profile, which changes no verdict: {problem}")
        else:
            self.invocation.report_problem(self.title, problem, last_lines)

    def _last_output(self, run: Run) -> str:
        log = self.pending.folder / (BUILD_LOG if run.failed_command == "build" else RUN_LOG)
        if not log.exists():
            return ""
        with log.open("rb") as file:
            file.seek(max(0, log.stat().st_size - LAST_BYTES))
            return readable(file.read())

    def not_landed(self, error: BaseException) -> Landed:
        """Says how to land the run later."""
        arguments = shlex.join(["--home", self.invocation.request.home, str(self.pending.folder)])
        advice = f"Its output is kept. To land it: benchhouse land {arguments}"
        if unsaved := self.pending.save_error:
            advice = f"Nor could its output be kept: {unsaved.strerror}. Make room, and measure again."
        self._report(f"it did not land: {str(error) or 'cancelled'}\n  {advice}")
        return Landed(is_ok=False)

    def _land_in_haste(self, error: BaseException) -> None:
        """A cancelled flow has seconds left, so this neither waits for the machine nor reads the output."""
        unread = Collected(after_failure(self.pending.latest.run, error))
        with signals_ignored():
            self.land(self.parsed(unread))

    def _planned_run(self) -> Run:
        invocation, job, revision = self.invocation, self.job, self.side.checkout.revision
        request, suite = invocation.request, invocation.suite
        tags: dict[str, Setting] = {"benchhouse_version": version("benchhouse"), **request.tags, **self.side.tags}
        tags |= {PARTIAL_TAG: job.uses_run_only or None, OVERLAY_TAG: invocation.plan.overlay.hash}
        tags |= {PROFILE_PASS_TAG: job.is_profile_pass or None, PROFILED_TAG: job.profiled_benchmark}
        run = Run(
            run_id=uuid.uuid4().hex[:16],
            invocation_id=invocation.id,
            flow_run_id=invocation.flow_run_id,
            trigger=request.trigger,
            started_at=datetime.now(UTC),
            suite=suite.name,
            backend=job.lands_as,
            implementation=None if job.is_profile_pass else job.backend.implementation,
            label=request.label,
            branch=revision.branch,
            baseline_branch=invocation.plan.baseline.name,
            dirty=bool(revision.edits),
            edits=revision.edits.hash,
            host=self.placement.host(request.host, job.backend),
            device=self.placement.kind,
            tags=canonical({key: value for key, value in tags.items() if value is not None}),
            matrix=job.matrix,
            aliases=names_by_alias(dict(sorted(suite.aliases.items()))),
            source=str(request.suite_file),
        )
        return run.at(revision.commit) if revision.commit else run
