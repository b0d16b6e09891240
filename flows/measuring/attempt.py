"""One run in the making, and the tasks that take it from lease to landing."""

import os
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from flows.console import CommandLog, warn
from flows.devices.device import Device, Probe
from flows.graph import step
from flows.invocation import Invocation, Side
from flows.measuring import machine
from flows.measuring.commands import CommandError, execute, run_commands, tool_versions
from flows.measuring.lease import Lease
from flows.measuring.pending import COLLECTED, RUN_LOG, Parsed, Pending
from flows.measuring.waiting import Patience
from flows.suite.jobs import Job
from flows.suite.revision import edited_files
from flows.targets.local import LocalTarget
from warehouse.errors import RunError
from warehouse.git import ask_git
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
        request, suite, revision = invocation.request, invocation.suite, side.checkout.revision
        run = Run(
            run_id=invocation.next_run_id(),
            invocation_id=invocation.id,
            flow_run_id=invocation.flow_run_id,
            trigger=request.trigger,
            started_at=datetime.now(UTC),
            suite=suite.name,
            backend=job.name,
            implementation=job.backend.implementation,
            label=request.label,
            branch=revision.branch,
            baseline_branch=invocation.plan.baseline_branch,
            dirty=revision.dirty,
            host=placement.host(request.host, job.backend),
            device=placement.kind,
            tags=canonical({"benchhouse_version": version("benchhouse"), **request.tags, **side.tags}),
            matrix=job.matrix,
            aliases=names_by_alias(dict(sorted(suite.aliases.items()))),
            source=str(request.suite_file),
        )
        folder = invocation.local_home / "pending" / run.run_id
        folder.mkdir(parents=True)
        self.pending = Pending(folder, run.at(revision.commit) if revision.commit else run)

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


@step("lease", "lease {attempt.title}")
def lease(attempt: Attempt, pinned: str | None) -> None:
    job, placement, folder = attempt.job, attempt.placement, attempt.side.checkout.folder
    name = f"{attempt.invocation.suite.name}/{job.name}"
    probe = Probe(placement.finder(folder, name), job.variables()[0], job.backend.idle_memory_pct)
    taken = Lease(probe, placement.kind or "cpu", placement.named, pinned, f"measuring {attempt.purpose}")
    taken.acquire(attempt.held, lambda device: placement.target(folder, name, device), Patience(job.backend.wait))
    attempt.lease = taken
    if not attempt.pending.run.host:
        attempt.note(host=taken.device.id)
    elif len(taken.models) > 1:
        warn(
            f"{attempt.title}: {' and '.join(taken.models)} share their series, so a change of device will pass for "
            f'a change in speed; name one, as in device = "{taken.device.title}"'
        )
    if (device := taken.device).identity:
        attempt.note(device_id=device.id)
        attempt.tag(device_name=device.name or None, device_identity=device.identity, driver=device.driver)


@step("run", "run {attempt.title}")
def run(attempt: Attempt) -> None:
    job, target = attempt.job, attempt.lease.target
    commands = run_commands(job, attempt.side.checkout, attempt.lease.device, target)
    target.prepare([job.fill(pattern) for pattern in job.backend.push], _patterns(job))
    attempt.tag(**tool_versions([shown for shown, _ in commands], commands[0][1], target))
    before = machine.describe(target)
    _tag_conditions(attempt, "before", before, attempt.lease.device)
    attempt.note(started_at=datetime.now(UTC))
    _check_revision(attempt, edits_too=True)
    attempt.has_run = True
    # If this process is killed, `benchhouse land` can still make a run of its log.
    replace(attempt.pending, run=replace(attempt.pending.run, status="cancelled", error="killed")).save()
    neighbours, started = machine.Neighbours(), time.monotonic()
    try:
        with CommandLog(attempt.pending.folder / RUN_LOG) as log:
            for shown, command in commands:
                execute("the run", shown, command, target, log)
    finally:
        attempt.note(duration_s=time.monotonic() - started)
    attempt.note(exit_code=0)
    # The run itself may write to tracked files.
    _check_revision(attempt, edits_too=False)
    _judge_quiet(attempt, neighbours.cores() if isinstance(target, LocalTarget) else None, before)
    # The measurement stands even if the device no longer answers.
    with suppress(RunError):
        _tag_conditions(attempt, "after", machine.describe(target), attempt.lease.look_again())


def _check_revision(attempt: Attempt, *, edits_too: bool) -> None:
    """People go on working in their folder while a long suite runs."""
    checkout = attempt.side.checkout
    if not (checkout.revision.in_place and (commit := checkout.revision.commit)):
        return
    if ask_git(checkout.folder, "rev-parse", "HEAD") != commit.sha:
        raise RunError(
            f"the folder left commit {commit.sha[:10]} during the flow, so it is not known what was measured",
            remedy="With --ref HEAD it is measured in a private checkout, and you can go on working.",
        )
    if edits_too and not attempt.pending.run.dirty and (edited := edited_files(checkout.folder)):
        attempt.note(dirty=True)
        edits = f"uncommitted changes in {first_few(edited)}"
        warn(f"{attempt.title}: there are {edits} since the flow began, so the run is marked dirty")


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


def _patterns(job: Job) -> list[str]:
    """Each `collect` glob from the suite's folder, followed by the same from where the run starts."""
    patterns = [job.fill(pattern) for pattern in job.backend.collect]
    return patterns + [os.path.normpath(f"{job.fill(job.backend.cwd)}/{pattern}") for pattern in patterns]


@step("collect", "collect {attempt.title}")
def collect(attempt: Attempt) -> None:
    job, pending = attempt.job, attempt.pending
    times_itself = job.backend.format == "wall-time"
    if times_itself or not job.backend.collect:
        pending.inputs[RUN_LOG] = job.backend.format
    if not job.backend.collect:
        return
    patterns = _patterns(job)
    found = attempt.lease.target.gather(list(dict.fromkeys(patterns)), pending.folder / COLLECTED)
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


@step("parse", "parse {attempt.title}")
def parse(attempt: Attempt) -> None:
    attempt.parsed = parsed = Parsed(attempt.pending, attempt.invocation.request.home)
    for warning in first_warnings(parsed.warnings):
        warn(warning)
    if parsed.errors and attempt.pending.run.status == "ok":
        raise RunError(parsed.runs[0].error or "")


@step("land", "land {attempt.title}")
def land(attempt: Attempt) -> None:
    attempt.parsed.land()
    attempt.invocation.runs += attempt.parsed.runs
