"""The bisect flow: finds the commit that changed a benchmark, measuring commits as the main flow does."""

from prefect import flow

from flows.bisecting.bisection import Bisection
from flows.bisecting.history import commits_between
from flows.comparing.comparisons import Comparisons
from flows.measuring.build_cache import Builds
from flows.orchestration.launch import Outcome, ending_in_a_state
from flows.orchestration.steps import name_flow_run
from flows.planning.flow_plan import plan_of_flow_run
from flows.planning.invocation import Invocation
from flows.reporting.publishing import publish_summary
from flows.system.priority import in_the_foreground
from warehouse.errors import InputError
from warehouse.reports.bisection import Bisected, bisection_document
from warehouse.settings import parse_settings


@flow(name="bisect", retries=0, persist_result=False)
@ending_in_a_state
def bisect(
    good: str, bad: str, benchmark: str, params: list[str] | None = None, backends: list[str] | None = None
) -> Outcome[Bisected]:
    plan = plan_of_flow_run("bisect", backends, [good, bad])
    commits = commits_between(plan.request.suite_file.parent, good.strip(), bad.strip())
    name_flow_run(f"{plan.suite.name} bisect {commits[0][:7]}..{commits[-1][:7]} {benchmark}")
    invocation = Invocation(plan)
    with in_the_foreground(f"bisecting {plan.suite.name}"), Builds(invocation) as builds:
        comparisons = Comparisons(builds)
        found = Bisection(invocation, comparisons, commits, benchmark, parse_settings(params, "params")).run()
    publish_summary(invocation, "bisect", bisection_document(found), found.headline, comparisons.latest)
    return Outcome(found, found.headline, 0 if found.commit_sha else InputError.exit_code)
