"""One run in the making, and the tasks that take it from lease to landing."""

import time
import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import wraps
from importlib.metadata import version
from typing import Any

from prefect import Task

from flows.checkouts.working_tree import Edits
from flows.devices.device import Device, Probe
from flows.measuring import machine
from flows.measuring.commands import CommandError, execute, run_commands, tool_versions
from flows.measuring.lease import Lease
from flows.measuring.pending import COLLECTED, Parsed, Pending
from flows.orchestration.steps import step
from flows.planning.invocation import Invocation, Side
from flows.suite.jobs import Job
from flows.system.console import CommandLog, warn
from flows.system.waiting import Deadline
from flows.targets.local import LocalTarget
from warehouse.errors import RunError
from warehouse.git import ask_git
from warehouse.loading.printed import RUN_LOG
from warehouse.loading.run import Run
from warehouse.readers.records import Setting
from warehouse.readers.values import canonical
from warehouse.reports.text import first_few, first_warnings
from warehouse.suite_file import names_by_alias


class Attempt:
    lease: Lease
    parsed: Parsed

    def __init__(self, invocation: Invocation, job: Job, side: Side, title: str) -> None:
        self.invocation = invocation
        self.job = job
        self.side = side
        self.placement = placement = invocation.plan.placements[job.name]
        self.title = title
        self.purpose = f"{invocation.suite.name}/{job.title}"
        self.held = ExitStack()
        self.has_run = False
        # Each task that has begun, with the error that ended it, if one did.
        self.outcomes: dict[str, Exception | None] = {}
        request, suite, revision = invocation.request, invocation.suite, side.checkout.revision
        run = Run(
            run_id=uuid.uuid4().hex[:16],
            invocation_id=invocation.id,
            flow_run_id=invocation.flow_run_id,
            trigger=request.trigger,
            started_at=datetime.now(UTC),
            suite=suite.name,
            backend=job.name,
            implementation=job.backend.implementation,
            label=request.label,
            branch=revision.branch,
            baseline_branch=invocation.plan.baseline.name,
            dirty=bool(revision.edits),
            edits=revision.edits.hash,
            host=placement.host(request.host, job.backend),
            device=placement.kind,
            tags=canonical({"benchhouse_version": version("benchhouse"), **request.tags, **side.tags}),
            matrix=job.matrix,
            aliases=names_by_alias(dict(sorted(suite.aliases.items()))),
            source=str(request.suite_file),
        )
        folder = invocation.local_home / "pending" / run.run_id
        self.pending = Pending.begin(folder, run.at(revision.commit) if revision.commit else run)

    def note(self, **fields: Any) -> None:
        self.pending.run = replace(self.pending.run, **fields)

    def tag(self, **tags: Setting) -> None:
        """The user's own tags win."""
        self.note(tags=canonical(tags | self.pending.run.tags))

    def fail(self, error: BaseException) -> None:
        if self.pending.run.status != "ok":
            return
        if isinstance(error, CommandError):
            self.note(status="timeout" if error.code is None else "failed", exit_code=error.code, error=str(error))
        elif isinstance(error, Exception):
            self.note(status="failed", error=str(error))
        else:
            self.note(status="cancelled", error="cancelled")


def _noted(name: str) -> Callable[[Callable[[Attempt], None]], Task[[Attempt], None]]:
    """A task whose outcome is on the attempt, since Prefect tells none when the flow is paused during it."""

    def decorate(work: Callable[[Attempt], None]) -> Task[[Attempt], None]:
        @wraps(work)
        def noting(attempt: Attempt) -> None:
            attempt.outcomes[name] = None
            try:
                work(attempt)
            except Exception as error:
                attempt.outcomes[name] = error
                raise

        return step(name, f"{name} {{attempt.title}}")(noting)

    return decorate


@step("lease", "lease {attempt.title}")
def lease(attempt: Attempt, pinned: str | None) -> None:
    job, placement, folder = attempt.job, attempt.placement, attempt.side.checkout.folder
    name = f"{attempt.invocation.suite.name}/{job.name}"
    probe = Probe(placement.finder(folder, name), job.variables()[0], job.backend.idle_memory_pct)
    taken = Lease(probe, placement.kind or "cpu", placement.named, pinned, f"measuring {attempt.purpose}")
    taken.acquire(attempt.held, lambda device: placement.target(folder, name, device), Deadline(job.backend.wait))
    attempt.lease = taken
    if not attempt.pending.run.host:
        attempt.note(host=taken.device.id)
    if (device := taken.device).identity:
        attempt.note(device_id=device.id)
        attempt.tag(device_name=device.name or None, device_identity=device.identity, driver=device.driver)


@_noted("run")
def run(attempt: Attempt) -> None:
    job, target = attempt.job, attempt.lease.target
    guard, tree = attempt.invocation.guard(job, attempt.side), attempt.side.checkout.revision.tree
    commands = run_commands(job, guard, attempt.lease.device, target)
    target.prepare([job.fill(pattern) for pattern in job.backend.push], job.collect_patterns)
    attempt.tag(**tool_versions([shown for shown, _ in commands], commands[0][1], target))
    before = machine.describe(target)
    _tag_conditions(attempt, "before", before, attempt.lease.device)
    _check_commit(attempt)
    if tree:
        _note_edits(attempt, tree.edits())
    attempt.pending.save_in_case_of_kill()
    is_local = isinstance(target, LocalTarget)
    watching: AbstractContextManager[list[str]] = tree.watching(f"run {job.title}") if tree else nullcontext([])
    with (
        watching as misjudged,
        guard.watching_imports(is_local=is_local) as watched,
    ):
        attempt.note(started_at=datetime.now(UTC))
        attempt.has_run = True
        log, neighbours, started = CommandLog(attempt.pending.folder / RUN_LOG), machine.Neighbours(), time.monotonic()
        try:
            with log:
                for shown, command in commands:
                    execute("the run", shown, watched(command), target, log)
        finally:
            attempt.note(duration_s=time.monotonic() - started)
            other_cores = neighbours.cores() if is_local else None
            attempt.pending.append_to_log(log.unwritten)
    attempt.note(exit_code=0)
    _check_commit(attempt)
    if tree and misjudged:
        _note_edits(attempt, tree.edits())
    _judge_quiet(attempt, other_cores, before)
    # The measurement stands even if the device no longer answers.
    with suppress(RunError):
        _tag_conditions(attempt, "after", machine.describe(target), attempt.lease.look_again())


def _check_commit(attempt: Attempt) -> None:
    """People go on working in their folder while a long suite runs."""
    checkout = attempt.side.checkout
    if not (checkout.revision.in_place and (commit := checkout.revision.commit)):
        return
    if ask_git(checkout.folder, "rev-parse", "HEAD") != commit.sha:
        raise RunError(
            f"the folder left commit {commit.sha[:10]} during the flow, so it is not known what was measured",
            remedy="With --ref HEAD it is measured in a private checkout, and you can go on working.",
        )


def _note_edits(attempt: Attempt, now: Edits) -> None:
    at_start = attempt.side.checkout.revision.edits
    if now != at_start:
        attempt.note(dirty=True, edits=at_start.followed_by(now).hash)
        changed = sorted({name for name, _ in at_start.files.items() ^ now.files.items()})
        warn(
            f"{attempt.title}: there are uncommitted changes in {first_few(changed)} since the flow began, so the run "
            "is marked dirty, and is no repeat of earlier ones. If the suite writes that, have git ignore it."
        )


def _tag_conditions(attempt: Attempt, when: str, facts: dict[str, str], device: Device | None) -> None:
    changing: dict[str, Setting] = {
        "load": facts.get("load"),
        "temperature": facts.get("temperature"),
        "device_load": device.load if device else None,
        "device_temperature": device.temperature if device else None,
    }
    lasting = {name: value for name, value in facts.items() if name not in changing}
    attempt.tag(**lasting, **{f"{name}_{when}": value for name, value in changing.items()})


def _judge_quiet(attempt: Attempt, other_cores: float | None, before: dict[str, str]) -> None:
    busy = None
    if other_cores is not None:
        attempt.tag(other_cpu_cores=round(other_cores, 2))
        if other_cores > machine.BUSY_CORES:
            busy = f"other processes used {other_cores:.1f} cores"
    # Android counts sleeping drivers in its load average.
    elif attempt.placement.scheme == "ssh" and float(before.get("load", 0)) > int(before.get("cores", 1)) / 2:
        busy = f"its load average was {before['load']}"
    if busy:
        attempt.tag(busy=True)
        warn(f"{attempt.title}: the machine was busy ({busy}), so the results may be slow or noisy")


@_noted("collect")
def collect(attempt: Attempt) -> None:
    job, pending = attempt.job, attempt.pending
    times_itself = job.backend.format == "wall-time"
    if times_itself or not job.backend.collect:
        pending.inputs[RUN_LOG] = job.backend.format
    if not job.backend.collect:
        return
    patterns, target = job.collect_patterns, attempt.lease.target
    found = pending.with_room(lambda: target.gather(list(dict.fromkeys(patterns)), pending.folder / COLLECTED))
    unmatched = []
    for pattern, from_cwd in zip(patterns, patterns[len(job.backend.collect) :], strict=False):
        if not (names := found[pattern] or found[from_cwd]):
            unmatched.append(pattern)
        for name in names:
            pending.add_collected(name, None if times_itself else job.backend.format)
    if not pending.inputs and pending.run.status == "ok":
        raise RunError(
            f"the run wrote nothing that matches {', '.join(unmatched)}",
            remedy="Files from earlier runs are never collected. Check `collect`, or leave it out to read the output.",
        )
    pending.doubts += [f"the run wrote nothing that matches {pattern}" for pattern in unmatched]


@_noted("parse")
def parse(attempt: Attempt) -> None:
    attempt.parsed = parsed = Parsed(attempt.pending, attempt.invocation.request.home)
    for warning in first_warnings(parsed.warnings):
        warn(warning)
    if parsed.errors and attempt.pending.run.status == "ok":
        raise RunError(parsed.runs[0].error or "")


@_noted("land")
def land(attempt: Attempt) -> None:
    attempt.parsed.land()
    attempt.invocation.runs += attempt.parsed.runs
