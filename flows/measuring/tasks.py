"""The six tasks that measure a job: build, lease, run, collect, parse and land.

A task that can still be followed by the next one returns its error as the `failure` of its value.
"""

import shutil
import time
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from flows.devices.device import Probe
from flows.measuring import conditions, machine
from flows.measuring.build_cache import Build, Builds
from flows.measuring.build_commands import run_build
from flows.measuring.commands import after_failure, execute, run_commands, tool_versions
from flows.measuring.lease import Lease
from flows.measuring.pending import BUILD_LOG, Collected, Parsed
from flows.measuring.trial import Landed, Trial
from flows.orchestration.steps import step
from flows.planning.invocation import Side
from flows.suite.jobs import Job
from flows.system.console import CommandLog, say, warn
from flows.system.waiting import Deadline, machine_shared
from flows.targets.local import LocalTarget
from flows.targets.target import Target
from warehouse.errors import BenchhouseError, RunError
from warehouse.loading.printed import RUN_LOG
from warehouse.loading.run import Run
from warehouse.reports.text import first_warnings

# The errors that fail one run, and let the flow go on.
FAILURES = (BenchhouseError, OSError)


@dataclass(frozen=True)
class Measurement:
    """A benchmark command that has ended on `target`. Its log is in the trial's folder."""

    run: Run
    target: Target
    failure: Exception | None


@step("build", "build {job.title}{side.suffix}")
def build(builds: Builds, job: Job, side: Side, after: list[Landed]) -> Build:
    """Takes the side's folder, and runs the job's build commands there. `after` are the runs that it needs."""
    versions: dict[str, str] = {}
    failure = None
    # If the flow is cancelled or killed meanwhile, this trial lands with the log.
    with Trial(builds.invocation, job, side) as trial:
        log = trial.pending.folder / BUILD_LOG
        try:
            trial.pending.save_in_case_of_kill()
            # A variable that is not set fails here, not after a long build.
            job.variables()
            builds.claim(job, side)
            guard = builds.invocation.guard(job, side)
            if job.backend.build or job.backend.clean:
                say(f"▶ build {trial.title}")
                with machine_shared(f"building {trial.purpose}{side.suffix}", job.backend.wait):
                    versions = run_build(job, side.checkout, guard, log, is_quiet=trial.is_quiet)
        except FAILURES as error:
            failure = error
    built = builds.keep(job, side, versions, log, failure)
    shutil.rmtree(trial.pending.folder)
    return built


@step("lease", "lease {trial.title}")
def lease(trial: Trial, build: Build) -> Lease:
    """Waits for an idle device, and for the machine to be free. `build` is what is to run there."""
    if not trial.is_quiet:
        say(f"▶ {trial.title}")
    job, placement, folder = trial.job, trial.placement, trial.side.checkout.folder
    name, first_devices = f"{trial.invocation.suite.name}/{job.name}", trial.invocation.first_devices
    probe = Probe(placement.finder(folder, name), job.variables()[0], job.backend.idle_memory_pct)
    pinned = first_devices.get(job.title)
    taken = Lease(probe, placement.kind or "cpu", placement.named, pinned, f"measuring {trial.purpose}")
    taken.acquire(lambda device: placement.target(folder, name, device), Deadline(job.backend.wait))
    first_devices[job.title] = taken.device.id
    return taken


@step("run", "run {trial.title}")
def run(trial: Trial, lease: Lease) -> Measurement:
    """Runs the benchmark. An error before it starts is raised, since there is nothing to collect then."""
    job, target, pending, tree = trial.job, lease.target, trial.pending, trial.side.checkout.revision.tree
    fields = pending.note(conditions.on_device(pending.latest.run, lease.device))
    guard = trial.invocation.guard(job, trial.side)
    commands = run_commands(job, guard, lease.device, target)
    target.prepare([job.fill(pattern) for pattern in job.backend.push], job.collect_patterns)
    # Benchmark names are left out here, since one may read like the start of a tool.
    written = [job.fill(command, lease.device.program_id, quoted=True) for command in job.run_templates]
    fields = fields.tagged(**tool_versions(written, commands[0][1], target))
    before = machine.describe(target)
    fields = pending.note(conditions.of_machine(fields, "before", before, lease.device))

    is_local, has_started = isinstance(target, LocalTarget), False
    watching = tree.watching(f"run {job.title}") if tree else nullcontext()
    try:
        with watching as watch, guard.watching_imports(is_local=is_local, is_run=True) as watched:
            fields = pending.note(conditions.of_code(fields, trial, watch))
            pending.save_in_case_of_kill()
            fields, has_started = replace(fields, started_at=datetime.now(UTC)), True
            log = CommandLog(pending.folder / RUN_LOG, is_quiet=trial.is_quiet)
            neighbours, started = machine.Neighbours(), time.monotonic()
            try:
                with log:
                    for shown, command in commands:
                        execute("run", shown, watched(command), target, log)
            finally:
                fields = pending.note(replace(fields, duration_s=time.monotonic() - started))
                other_cores = neighbours.cores() if is_local else None
                pending.append_to_log(log.unwritten)
        fields = replace(fields, exit_code=0)
        fields = conditions.of_code(fields, trial, watch)
    except FAILURES as error:
        if not has_started:
            raise
        return Measurement(pending.note(after_failure(fields, error)), target, error)

    fields = conditions.of_neighbours(fields, trial, other_cores, before)
    # The measurement stands even if the device no longer answers.
    with suppress(RunError):
        fields = conditions.of_machine(fields, "after", machine.state(target), lease.look_again())
    return Measurement(pending.note(fields), target, None)


@step("collect", "collect {trial.title}", even_if_paused=True)
def collect(trial: Trial, measurement: Measurement) -> Collected:
    """Copies the files that this run wrote, and that `collect` names, to the trial's folder."""
    job, pending, run = trial.job, trial.pending, measurement.run
    times_itself = job.backend.format == "wall-time"
    inputs = {RUN_LOG: job.backend.format} if times_itself or not job.backend.collect else {}
    encoding, unit = job.backend.encoding, job.backend.unit
    try:
        files, unmatched = pending.gather(measurement.target, job) if job.backend.collect else ([], [])
        inputs |= dict.fromkeys(files, None if times_itself else job.backend.format)
        if not inputs and run.status == "ok":
            raise RunError(
                f"the run wrote nothing that matches {', '.join(unmatched)}",
                remedy="Files from earlier runs are never collected. "
                "Check `collect`, or leave it out to read the output.",
            )
    except FAILURES as error:
        return pending.complete(Collected(after_failure(run, error), inputs, [], encoding, unit, error))
    notes = [f"the run wrote nothing that matches {pattern}" for pattern in unmatched]
    return pending.complete(Collected(run, inputs, notes, encoding, unit))


@step("parse", "parse {trial.title}", even_if_paused=True)
def parse(trial: Trial, collected: Collected) -> Parsed:
    parsed = trial.parsed(collected)
    for warning in first_warnings(parsed.warnings):
        warn(warning)
    return parsed


@step("land", "land {trial.title}", even_if_paused=True)
def land(trial: Trial, parsed: Parsed) -> Landed:
    return trial.land(parsed)


def land_failure(trial: Trial, failure: Exception) -> Landed:
    """Lands a run that failed before it began. It does not wait for the machine, which may be what it lacked."""
    try:
        return _land_failure(trial, failure)
    except Exception as error:
        return trial.not_landed(error)


@step("land", "land {trial.title}", even_if_paused=True)
def _land_failure(trial: Trial, failure: Exception) -> Landed:
    latest = trial.pending.latest
    failed = trial.pending.complete(replace(latest, run=after_failure(latest.run, failure)))
    return trial.land(trial.parsed(failed))
