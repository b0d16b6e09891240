"""A job's build and run, as commands for a target."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from flows.devices.device import Device
from flows.isolation.guard import Guard
from flows.measuring.machine import version_script, versions_in
from flows.suite.jobs import Job
from flows.suite.profilers import sampled
from flows.system.console import CommandLog, say
from flows.targets.scripts import script
from flows.targets.target import Command, Target
from warehouse.errors import RunError
from warehouse.loading.run import Run

VERSION_SECONDS = 60


class CommandError(RunError):
    """A build or run command that failed. `code` is its exit code, or None if it ran out of time."""

    def __init__(self, which: Literal["build", "run"], code: int | None, timeout: float | None) -> None:
        outcome = f"was ended after its timeout of {timeout:g} s" if code is None else f"failed with exit code {code}"
        super().__init__(f"the {which} {outcome}")
        self.which = which
        self.code = code


def after_failure(run: Run, error: BaseException) -> Run:
    """The run with the status that the error stands for. Its first failure is the one that counts."""
    if run.status != "ok":
        return run
    if isinstance(error, CommandError):
        status = "timeout" if error.code is None else "failed"
        return replace(run, status=status, exit_code=error.code, error=str(error), failed_command=error.which)
    if isinstance(error, Exception):
        return replace(run, status="failed", error=str(error))
    return replace(run, status="cancelled", error="cancelled")


def build_commands(job: Job, guard: Guard) -> list[Command]:
    env, prepend = job.variables()
    scripts = [job.fill(command, quoted=True) for command in job.backend.build]
    return [guard.confined(Command(text, ".", env, prepend, job.backend.timeout)) for text in scripts]


def run_commands(job: Job, guard: Guard, device: Device, target: Target) -> list[tuple[str, Command]]:
    """Each command as the user wrote it, and as it is run."""
    backend = job.backend
    env, prepend = job.variables(device.program_id)
    device_env: Mapping[str, str] = device.env if job.takes_device else device.confining_env
    written = job.run_scripts(device.program_id)
    scripts = list(zip(written, written, strict=True))
    together = written[0] if len(written) == 1 else " && ".join(f"({command}\n)" for command in written)
    if backend.format == "wall-time":
        scripts = [(" && ".join(written), _timed(together, job, target))]
    elif job.is_profile_pass and backend.profile and backend.profile.profiler:
        is_brief = job.profiled_benchmark is not None
        scripts = [(" && ".join(written), sampled(together, backend.profile.profiler, is_brief=is_brief))]
    cwd, env = job.fill(backend.cwd), env | dict(device_env)
    commands = [(shown, Command(text, cwd, env, prepend, backend.timeout)) for shown, text in scripts]
    return [(shown, guard.confined(command)) for shown, command in commands] if backend.target == "local" else commands


def _timed(command: str, job: Job, target: Target) -> str:
    name = job.fill(job.backend.benchmark or job.name)
    return script(
        "stopwatch.sh",
        python=target.python,
        stopwatch=script("stopwatch.py"),
        command=command,
        name=name,
        json_name=json.dumps(name),
        warmup=str(job.backend.warmup),
        samples=str(job.backend.samples),
    )


def execute(which: Literal["build", "run"], shown: str, command: Command, target: Target, log: CommandLog) -> None:
    if not log.is_quiet:
        say(f"$ {shown}")
    code = target.execute(command, log.write, log.write_unfinished)
    if code != 0 and log.is_quiet:
        log.is_quiet = False
        say(f"$ {shown}")
    log.show()
    if code != 0:
        raise CommandError(which, code, command.timeout)


def tool_versions(written: list[str], like: Command, target: Target) -> dict[str, str]:
    """The tools' versions, asked in the folder and environment of `like`, since both can select a toolchain."""
    if not (query := version_script(written)):
        return {}
    output: list[bytes] = []
    target.execute(Command(query, like.cwd, like.env, like.prepend, VERSION_SECONDS), output.append)
    return versions_in(b"".join(output))
