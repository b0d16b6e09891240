"""Takes jobs through their tasks on this machine. Whatever happens to a job, it lands."""

import logging
import random
import shlex
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

from prefect import Task
from prefect.exceptions import Pause

from flows.measuring import tasks
from flows.measuring.build import build
from flows.measuring.pending import BUILD_LOG, Parsed
from flows.measuring.tasks import Attempt
from flows.orchestration.steps import Chain, step
from flows.planning.invocation import Invocation, Side
from flows.suite.jobs import Job, jobs_of
from flows.system.console import say
from flows.system.process import signals_ignored
from flows.system.waiting import folder_alone, machine_shared
from warehouse.errors import BenchhouseError, RunError
from warehouse.masking import masked


@dataclass
class _Build:
    backend: str
    recipe: object
    log: Path
    chain: Chain
    versions: dict[str, str] = field(default_factory=dict)
    error: Exception | None = None


class Bench(ExitStack):
    """Keeps the folders that it has built in to itself, until it is closed."""

    def __init__(self, invocation: Invocation) -> None:
        super().__init__()
        self.invocation = invocation
        self._claimed: set[str] = set()
        # The last build in each folder: another backend's may have written over the same files.
        self._builds: dict[Path, _Build] = {}
        # A job keeps to its first device, so that its runs can be compared.
        self._pinned: dict[str, str] = {}
        self._pause: Pause | None = None

    def close(self) -> None:
        super().close()
        self._claimed.clear()
        self._builds.clear()

    def measure_backend(self, name: str, sides: Sequence[Side], after: Chain) -> tuple[bool, Chain]:
        """Whether every run of every job landed ok, and the end of the tasks."""
        plan = self.invocation.plan
        outcomes = [self.measure(job, sides, plan.repeats, after) for job in jobs_of(plan.suite, name)]
        return all(len(good) == len(sides) for good, _ in outcomes), Chain(end for _, end in outcomes)

    def measure(self, job: Job, sides: Sequence[Side], repeats: int, after: Chain) -> tuple[list[Side], Chain]:
        """Builds every side, then runs them in turns, in random order and on one device.

        Returns the sides that landed ok every time, and the end of the tasks.
        """
        builds = {side: self.build(job, side, after) for side in sides}
        going = [side for side in sides if not builds[side].error]
        ends = [self.give_up(job, side, built.error, built.chain) for side, built in builds.items() if built.error]
        for repeat in range(repeats):
            due = [side for side in going if repeat >= self.invocation.landed_before(job, side)]
            for side in random.sample(due, len(due)):
                attempt = self._attempt(job, side, f" #{repeat + 1}" if repeats > 1 else "")
                ends.append(chain := Chain([builds[side].chain]))
                if not self._run(attempt, chain):
                    going.remove(side)
                if self._pause:
                    raise self._pause
        return going, Chain(ends)

    def build(self, job: Job, side: Side, after: Chain) -> _Build:
        """Points of a matrix share a build, unless their values reach it."""
        backend, slot = job.backend, side.checkout.root
        recipe = [job.fill(str(text)) for text in (*backend.build, *backend.clean, backend.env, backend.prepend)]
        if (built := self._last_build(job, side)) and (built.recipe == recipe or not (backend.build or backend.clean)):
            return built
        scratch = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="benchhouse-")))
        built = self._builds[slot] = _Build(job.name, recipe, scratch / BUILD_LOG, Chain([after]))
        # The log is written where it would be found after a kill.
        unbuilt = self._attempt(job, side)
        log = unbuilt.pending.folder / BUILD_LOG
        try:
            unbuilt.pending.save_in_case_of_kill()
            built.versions = built.chain.then(_build, self, unbuilt.title, job, side, log)
        except (BenchhouseError, OSError) as error:
            built.error = error
        except Pause:
            shutil.rmtree(unbuilt.pending.folder)
            raise
        except BaseException as error:
            self._land_in_haste(unbuilt, error)
            raise
        if log.exists():
            shutil.move(log, built.log)
        shutil.rmtree(unbuilt.pending.folder)
        return built

    def give_up(self, job: Job, side: Side, error: Exception, after: Chain) -> Chain:
        """Lands a job that never ran as failed."""
        attempt = self._attempt(job, side)
        attempt.fail(error)
        self._land(attempt, chain := Chain([after]))
        return chain

    def claim(self, job: Job, side: Side) -> None:
        checkout, purpose = side.checkout, f"{self.invocation.suite.name}/{job.title}"
        if checkout.lock_name not in self._claimed:
            with ExitStack() as claim:
                claim.enter_context(folder_alone(checkout.lock_name, purpose, job.backend.wait))
                if not checkout.revision.in_place:
                    with machine_shared(f"checking out {purpose}", job.backend.wait):
                        checkout.prepare()
                self.enter_context(claim.pop_all())
            self._claimed.add(checkout.lock_name)

    def _last_build(self, job: Job, side: Side) -> _Build | None:
        built = self._builds.get(side.checkout.root)
        return built if built and built.backend == job.name else None

    def _suffix(self, side: Side) -> str:
        revision = side.checkout.revision
        return f" at {revision.commit.sha[:7]}" if revision.commit and not revision.in_place else ""

    def _attempt(self, job: Job, side: Side, number: str = "") -> Attempt:
        title = job.title + self._suffix(side) + number
        attempt = Attempt(self.invocation, job, side, title)
        if built := self._last_build(job, side):
            attempt.tag(**built.versions)
            if built.log.exists():
                shutil.copyfile(built.log, attempt.pending.folder / BUILD_LOG)
        return attempt

    def _run(self, attempt: Attempt, chain: Chain) -> bool:
        say(f"▶ {attempt.title}")
        try:
            # Collecting is part of the lease: the next flow may write the same files.
            with attempt.held:
                try:
                    chain.then(tasks.lease, attempt, self._pinned.get(attempt.job.title))
                    self._pinned[attempt.job.title] = attempt.lease.device.id
                    self._even_if_paused(chain, tasks.run, attempt)
                except (BenchhouseError, OSError) as error:
                    attempt.fail(error)
                if attempt.has_run:
                    self._even_if_paused(chain, tasks.collect, attempt)
        except (BenchhouseError, OSError) as error:
            attempt.fail(error)
        except Pause:
            shutil.rmtree(attempt.pending.folder)
            raise
        except BaseException as error:
            self._land_in_haste(attempt, error)
            raise
        return self._land(attempt, chain)

    def _even_if_paused(self, chain: Chain, task: Task[[Attempt], None], attempt: Attempt) -> None:
        """Prefect starts no task in a paused flow. A measurement that has begun lands first, without Prefect."""
        try:
            chain.then(task, attempt)
        except Pause as pause:
            if task is tasks.run and task.name not in attempt.outcomes:
                raise
            self._pause = pause
            if task.name not in attempt.outcomes:
                task.fn(attempt)
            elif error := attempt.outcomes[task.name]:
                raise error from None

    def _land(self, attempt: Attempt, chain: Chain) -> bool:
        pending = attempt.pending
        try:
            pending.save()
            advice = _how_to_land(attempt)
        except OSError as error:
            advice = f"  Nor could its output be kept: {error.strerror}. Make room, and measure again."
        try:
            # A run that failed before it began, perhaps for want of the machine, does not wait for it again.
            with machine_shared(f"landing {attempt.purpose}") if attempt.has_run else nullcontext():
                if pending.inputs:
                    with suppress(RunError):
                        self._even_if_paused(chain, tasks.parse, attempt)
                else:
                    attempt.parsed = Parsed(pending, self.invocation.request.home)
                self._even_if_paused(chain, tasks.land, attempt)
        except BaseException as error:
            self._report(attempt, f"it did not land: {error or 'cancelled'}\n{advice}")
            if not isinstance(error, Exception):
                raise
            return False
        run = attempt.parsed.runs[0]
        if run.status != "ok":
            self._report(attempt, run.error or run.status)
        return run.status == "ok"

    def _land_in_haste(self, attempt: Attempt, error: BaseException) -> None:
        """A cancelled flow has seconds left, so this neither waits for the machine nor parses."""
        attempt.fail(error)
        attempt.pending.inputs.clear()
        with signals_ignored():
            parsed = Parsed(attempt.pending, self.invocation.request.home)
            parsed.land()
        self.invocation.runs += parsed.runs
        self._report(attempt, parsed.runs[0].status)

    def _report(self, attempt: Attempt, problem: str) -> None:
        self.invocation.problems[attempt.title] = masked(problem)
        say(f"{attempt.title}: {problem}", logging.ERROR)


def _how_to_land(attempt: Attempt) -> str:
    arguments = shlex.join(["--home", attempt.invocation.request.home, str(attempt.pending.folder)])
    return f"  Its output is kept. To land it: benchhouse land {arguments}"


@step("build", "build {title}")
def _build(bench: Bench, title: str, job: Job, side: Side, log: Path) -> dict[str, str]:
    # A variable that is not set fails here, not after a long build.
    job.variables()
    bench.claim(job, side)
    guard = bench.invocation.guard(job, side)
    if not job.backend.build and not job.backend.clean:
        return {}
    say(f"▶ build {title}")
    with machine_shared(f"building {bench.invocation.suite.name}/{title}", job.backend.wait):
        return build(job, side.checkout, guard, log)
