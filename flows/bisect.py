"""The bisect flow: finds the commit that changed a benchmark, measuring commits as the main flow does."""

from prefect import flow

from flows.bisecting.evidence import Evidence
from flows.bisecting.history import commits_between
from flows.bisecting.search import Question, Search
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
def bisect(good: str, bad: str, benchmark: str, params: dict[str, str], max_repeats: int) -> Outcome[Finding]:
    plan = command_plan.get()
    assert plan, "only `benchhouse bisect` starts this flow"
    question = Question(commits_between(plan.request.suite_file.parent, good, bad), benchmark, params, max_repeats)
    invocation = Invocation(plan)
    with Builds(invocation) as builds:
        evidence = Evidence(builds)
        finding = Search(invocation, evidence, question).run()
    _report(invocation, finding, evidence.latest)
    return Outcome(finding, finding.headline, 0 if finding.step else InputError.exit_code)


@step("report", "report")
def _report(invocation: Invocation, finding: Finding, after: list[Landed]) -> None:
    publish(invocation.suite.name, "bisect", bisection_document(finding), finding.headline)
