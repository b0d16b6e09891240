"""The main flow: build, lease, run, collect, parse and land every backend of a suite, then report.

The tasks are in measuring/tasks.py. Each takes what the one before it returned, and Prefect draws its graph from that.
"""

import random
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from prefect import flow

from flows.investigating.starting import start_investigation
from flows.measuring import tasks
from flows.measuring.build_cache import Build, Builds
from flows.measuring.goal import Goal
from flows.measuring.profiling import profile_rounds
from flows.measuring.trial import Landed, Trial
from flows.measuring.turns import Budget, Question, turns
from flows.orchestration.launch import Outcome, ending_in_a_state
from flows.orchestration.scheduler import Scheduler
from flows.orchestration.steps import step
from flows.planning.flow_plan import plan_of_benchmark
from flows.planning.invocation import SIDE_TAG, Invocation, Side
from flows.planning.selection import check_patterns, chosen_rounds
from flows.reporting.report import Report, report
from flows.suite.jobs import Job, jobs_of
from flows.system.console import say
from flows.system.priority import in_the_foreground
from flows.system.waiting import machine_shared


@flow(name="benchmark", retries=0, persist_result=False)
@ending_in_a_state
def benchmark(
    backends: list[str] | None = None,
    ref: str | None = None,
    against: str | None = None,
    benchmarks: list[str] | None = None,
    repeats: int | None = None,
    label: str | None = None,
) -> Outcome[Report]:
    """Measures a suite. `benchhouse run`, a schedule and the Prefect UI all start this flow."""
    plan = plan_of_benchmark(backends, ref, against, benchmarks, repeats, label)
    invocation = Invocation(plan, plan.measured_in)
    invocation.prepare()
    with in_the_foreground(f"measuring {plan.suite.name}"):
        made = report(invocation, [] if plan.measured_in else measure_backends(invocation))
    if plan.request.trigger == "schedule":
        start_investigation(plan)
    if plan.measured_in:
        say(message := f"{plan.suite.follow} has been measured already")
        return Outcome(made, message, state_name="Skipped")
    return _outcome(invocation, made)


def measure_backends(invocation: Invocation) -> list[Landed]:
    budget = Budget(invocation.plan.budget, invocation.plan.job_count)
    with Builds(invocation) as builds, Scheduler(invocation, builds) as scheduler:
        for backend, needed in scheduler.local_backends():
            for job in jobs_of(invocation.suite, backend):
                scheduler.landed[backend] += measure_as_planned(builds, job, budget, after=needed)
    return scheduler.all_landed


def measure_as_planned(builds: Builds, job: Job, budget: Budget, after: list[Landed]) -> list[Landed]:
    """The job's runs, and then its profile passes if any are due."""
    invocation = builds.invocation
    landed = measure(builds, job, invocation.sides, _planned_rounds(invocation, job, budget), after)
    if all(each.is_ok for each in landed) and (passes := profile_rounds(invocation, job)):
        say(f"▶ {passes[0].title}" + "".join(f" {name}" for name in passes[0].only[:1]))
        measure(builds, job, invocation.sides, passes, after=landed)
    return landed


def _planned_rounds(invocation: Invocation, job: Job, budget: Budget) -> Iterable[Job]:
    """The job once for each time that every side is to run it."""
    plan, request = invocation.plan, invocation.request
    if not request.goes_until_known:
        return islice(chosen_rounds(invocation, job, request.benchmarks), plan.repeats)
    a, b = invocation.sides
    goal = Goal(plan.limits, request.benchmarks, "known" if request.fail_on_regression is None else "settled")
    return turns(invocation, job, Question(a, b, goal), budget)


def measure(
    builds: Builds, job: Job, sides: Sequence[Side], rounds: Iterable[Job], after: list[Landed]
) -> list[Landed]:
    """Builds every side, then runs them in turns, until the rounds end or a side fails."""
    built = {side: builds.reusable(job, side) or tasks.build(builds, job, side, after) for side in sides}
    built = {side: build for side, build in built.items() if build.failure} or built
    numbered = enumerate(rounds, 1)
    landed = _run_rounds(builds.invocation, built, islice(numbered, 1))
    if all(each.is_ok for each in landed) and (second := next(numbered, None)):
        landed.append(_repeat(builds.invocation, job, built, chain([second], numbered), landed))
    return landed


@step("repeat", "repeat {job.title}")
def _repeat(
    invocation: Invocation, job: Job, built: dict[Side, Build], rounds: Iterable[tuple[int, Job]], after: list[Landed]
) -> Landed:
    """All rounds after the first are one task, since there may be a hundred."""
    landed = _run_rounds(invocation, built, rounds)
    return Landed(all(each.is_ok for each in landed), tuple(run for each in landed for run in each.runs))


def _run_rounds(invocation: Invocation, built: dict[Side, Build], rounds: Iterable[tuple[int, Job]]) -> list[Landed]:
    """Each round runs every side once, in random order."""
    landed: list[Landed] = []
    for number, job in rounds:
        for side in random.sample(list(built), len(built)):
            if number > invocation.landed_before(job, side):
                with Trial(invocation, job, side, number if invocation.plan.most_repeats > 1 else None) as trial:
                    landed.append(_measure_once(trial, built[side]))
        if not all(each.is_ok for each in landed):
            break
    return landed


def _measure_once(trial: Trial, build: Build) -> Landed:
    """Whatever happens to a run, it lands with its logs."""
    trial.adopt(build)
    if build.failure:
        return tasks.land_failure(trial, build.failure)
    try:
        # Collecting is part of the lease: the next flow may write the same files.
        with tasks.lease(trial, build) as lease:
            measurement = tasks.run(trial, lease)
            collected = tasks.collect(trial, measurement)
    except tasks.FAILURES as failure:
        return tasks.land_failure(trial, failure)
    try:
        with machine_shared(f"landing {trial.purpose}"):
            parsed = tasks.parse(trial, collected)
            return tasks.land(trial, parsed)
    except Exception as error:
        return trial.not_landed(error)


def _outcome(invocation: Invocation, made: Report) -> Outcome[Report]:
    gate = made.verdicts.gate
    if invocation.problems:
        failed_sides = {run["tags"].get(SIDE_TAG) for run in made.runs if run["status"] != "ok"}
        # To the gate, a base commit that fails is a lack of evidence, and no fault of the new one.
        exit_code = (gate.exit_code if gate and failed_sides == {"a"} else 0) or 1
        return Outcome(made, invocation.failure_message(), exit_code)
    with invocation.database() as database:
        check_patterns(database, invocation.id, invocation.request.benchmarks)
    if gate and gate.exit_code:
        return Outcome(made, gate.reason, gate.exit_code)
    return Outcome(made, made.headline)
