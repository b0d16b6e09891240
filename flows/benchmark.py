"""The main flow: build, lease, run, collect, parse and land every backend of a suite, then report.

The tasks are in measuring/tasks.py. Each takes what the one before it returned, and Prefect draws its graph from that.
"""

import random
from collections.abc import Iterable, Sequence
from itertools import islice

from prefect import flow

from flows.measuring import tasks
from flows.measuring.build_cache import Build, Builds
from flows.measuring.trial import Landed, Trial
from flows.measuring.turns import Budget, Question, turns, unknown, unsettled
from flows.orchestration.launch import Outcome, ending_in_a_state
from flows.orchestration.scheduler import Scheduler
from flows.planning.flow_plan import plan_of_flow_run
from flows.planning.invocation import SIDE_TAG, Invocation, Side
from flows.planning.selection import check_patterns, chosen_rounds
from flows.reporting.report import Report, report
from flows.suite.jobs import Job, jobs_of
from flows.system.console import say
from flows.system.waiting import machine_shared


@flow(name="benchmark", retries=0, persist_result=False)
@ending_in_a_state
def benchmark(
    backends: list[str] | None = None, ref: str | None = None, repeats: int | None = None, label: str | None = None
) -> Outcome[Report]:
    """Measures a suite. `benchhouse run`, a schedule and the Prefect UI all start this flow."""
    plan = plan_of_flow_run(backends, ref, repeats, label)
    invocation = Invocation(plan, plan.measured_in)
    invocation.prepare()
    if plan.measured_in:
        # Whoever measured it may have raised no alert, and the webhook may have been down.
        made = report(invocation, [])
        say(message := f"{plan.suite.follow} has been measured already")
        return Outcome(made, message, state_name="Skipped")

    budget = Budget(plan.budget, plan.job_count)
    with Builds(invocation) as builds, Scheduler(invocation, builds) as scheduler:
        for backend, needed in scheduler.local_backends():
            for job in jobs_of(plan.suite, backend):
                rounds = planned_rounds(invocation, job, budget)
                scheduler.landed[backend] += measure(builds, job, invocation.sides, rounds, after=needed)
    return _outcome(invocation, report(invocation, scheduler.all_landed))


def planned_rounds(invocation: Invocation, job: Job, budget: Budget) -> Iterable[Job]:
    """The job once for each time that every side is to run it."""
    plan, request = invocation.plan, invocation.request
    if not request.goes_until_known:
        return islice(chosen_rounds(invocation, job, request.benchmarks), plan.repeats)
    a, b = invocation.sides
    undecided = unknown if request.fail_on_regression is None else unsettled
    return turns(invocation, job, Question(a, b, plan.limits, request.benchmarks, undecided), budget)


def measure(
    builds: Builds, job: Job, sides: Sequence[Side], rounds: Iterable[Job], after: list[Landed]
) -> list[Landed]:
    """Builds every side, then runs them in turns and in random order, until the rounds end or a side fails."""
    invocation = builds.invocation
    built = {side: builds.reusable(job, side) or tasks.build(builds, job, side, after) for side in sides}
    sides = [side for side in sides if built[side].failure] or sides
    landed: list[Landed] = []
    for number, due in enumerate(rounds, 1):
        for side in random.sample(sides, len(sides)):
            if number > invocation.landed_before(job, side):
                with Trial(invocation, due, side, number if invocation.plan.most_repeats > 1 else None) as trial:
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
        problems = (f"{title}: {problem.splitlines()[0]}" for title, problem in invocation.problems.items())
        failed_sides = {run["tags"].get(SIDE_TAG) for run in made.runs if run["status"] != "ok"}
        # To the gate, a base commit that fails is a lack of evidence, and no fault of the new one.
        return Outcome(made, "; ".join(problems), (gate.exit_code if gate and failed_sides == {"a"} else 0) or 1)
    with invocation.database() as database:
        check_patterns(database, invocation.id, invocation.request.benchmarks)
    if gate and gate.exit_code:
        return Outcome(made, gate.reason, gate.exit_code)
    return Outcome(made, made.headline)
