"""The bisect flow: finds the commit that changed a benchmark, measuring commits as the main flow does."""

from prefect import flow

from flows.bisecting.bisection import Bisection
from flows.bisecting.comparisons import Comparisons
from flows.bisecting.history import commits_between
from flows.measuring.build_cache import Builds
from flows.measuring.trial import Landed
from flows.orchestration.launch import Outcome, command_plan, ending_in_a_state
from flows.orchestration.steps import step
from flows.planning.invocation import Invocation
from flows.reporting.report import publish
from warehouse.errors import InputError
from warehouse.reports.bisection import Finding, bisection_document


@flow(name="bisect", retries=0, persist_result=False)
@ending_in_a_state
def bisect(good: str, bad: str, benchmark: str, params: dict[str, str]) -> Outcome[Finding]:
    plan = command_plan.get()
    assert plan, "only `benchhouse bisect` starts this flow"
    commits = commits_between(plan.request.suite_file.parent, good, bad)
    invocation = Invocation(plan)
    with Builds(invocation) as builds:
        comparisons = Comparisons(builds)
        finding = Bisection(invocation, comparisons, commits, benchmark, params).run()
    _report(invocation, finding, comparisons.latest)
    return Outcome(finding, finding.headline, 0 if finding.commit_sha else InputError.exit_code)


@step("report", "report")
def _report(invocation: Invocation, finding: Finding, after: list[Landed]) -> None:
    publish(invocation.suite.name, "bisect", bisection_document(finding), finding.headline)
