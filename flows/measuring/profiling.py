"""When a job's profile pass runs, and for which benchmarks."""

from flows.measuring.goal import Goal
from flows.measuring.turns import Question, look
from flows.planning.invocation import Invocation
from flows.planning.selection import fitting_names
from flows.suite.jobs import Job
from flows.suite.profilers import profile_job

# One profile a side cannot tell a slower op from a disturbed call.
PROFILED_PAIRS = 3


def profile_rounds(invocation: Invocation, job: Job) -> list[Job]:
    """The passes that follow a job's runs: on request, and for the worst benchmark of a gate that has failed."""
    request, sides = invocation.request, invocation.sides
    if not job.backend.profile or not (request.profile or (request.fail_on_regression is not None and len(sides) > 1)):
        return []
    if len(sides) > 1:
        rows = look(invocation, job, Question(sides[0], sides[1], Goal(invocation.plan.limits, request.benchmarks)))
        failing = [row for row in rows if row["standing"] == "regression"]
        if slower := failing or [row for row in rows if request.profile and row["verdict"] == "slower"]:
            worst = max(slower, key=lambda row: (row["is_primary"], row["worse_pct"]))
            return [profile_job(job, [worst["benchmark"]])] * PROFILED_PAIRS
    with invocation.database() as database:
        names = fitting_names(database, invocation.suite, job, request.benchmarks) if request.benchmarks else None
    if not request.profile or names == []:
        return []
    return [profile_job(job, names or [])] * (PROFILED_PAIRS if len(sides) > 1 else 1)
