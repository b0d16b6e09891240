"""The investigate flow: confirms what the newest runs suggest, finds the guilty commits, and tells of each once."""

import math
from contextlib import ExitStack
from functools import partial

from prefect import flow

from flows.alerting.alerts import send_alerts
from flows.comparing.comparisons import Comparisons, OutOfBudgetError
from flows.investigating.investigation import Investigation
from flows.measuring.build_cache import Builds
from flows.orchestration.launch import Outcome, ending_in_a_state
from flows.orchestration.steps import name_flow_run
from flows.planning.flow_plan import plan_of_flow_run
from flows.planning.invocation import Invocation
from flows.planning.plan import Plan
from flows.reporting.publishing import publish_summary
from flows.suite.jobs import Job, jobs_of
from flows.system import locks
from flows.system.console import say, warn
from flows.system.priority import give_way
from flows.system.waiting import Deadline, machine_shared, used_by
from warehouse.analysis.findings import Findings
from warehouse.loading.run import short_hash
from warehouse.reports.findings import findings_document, findings_headline, query_findings
from warehouse.rows import Row, Rows

_NEWEST_RUN = """
SELECT dirty, branch, baseline_branch, is_baseline FROM runs JOIN run_order USING (run_id)
WHERE suite = $1 AND NOT map_contains(tags, 'ab_side') ORDER BY landed_at DESC LIMIT 1
"""


@flow(name="investigate", retries=0, persist_result=False)
@ending_in_a_state
def investigate(backends: list[str] | None = None) -> Outcome[Rows]:
    plan = plan_of_flow_run("investigate", backends, [])
    suite, invocation = plan.suite, Invocation(plan)
    name_flow_run(f"{suite.name} investigate")
    with _alone(plan), invocation.database() as database, Builds(invocation) as builds:
        give_way()
        invocation.record_commits([plan.revision])
        with machine_shared(f"looking for suspects in {suite.name}"):
            database.snapshot.refresh()
            _warn_if_unseen(suite.name, list(database.query(_NEWEST_RUN, suite.name)))
            findings = Findings(database, suite.name, suite.gate, invocation.flow_run_id)
        comparisons, obstacles = Comparisons(builds, plan.budget), []
        try:
            obstacles = Investigation(
                findings, comparisons, plan.request.suite_file.parent, partial(_job_of, plan)
            ).run()
        except OutOfBudgetError:
            say("The budget is spent. The next investigation goes on from here.")
        send_alerts(invocation, findings, database)
        rows = query_findings(database, suite.name, changed_by=invocation.flow_run_id)
    headline = findings_headline(rows)
    publish_summary(invocation, "findings", findings_document(rows), headline, comparisons.latest)
    return Outcome(rows, " ".join([headline, *obstacles[:1]]), 1 if obstacles else 0)


def _alone(plan: Plan) -> ExitStack:
    """Two investigations of one suite would do the same work twice."""
    name = f"investigation-{short_hash(plan.request.home, plan.suite.name)}"
    attempt = partial(locks.try_lock, name, f"investigating {plan.suite.name}")
    return Deadline(math.inf).until(attempt, "another investigation", lambda: used_by(locks.holders(name)), 1)


def _job_of(plan: Plan, row: Row) -> Job | None:
    jobs = jobs_of(plan.suite, row["backend"]) if plan.measures(row) else []
    return next((job for job in jobs if job.matrix == row["matrix"]), None)


def _warn_if_unseen(suite: str, newest: list[Row]) -> None:
    if not newest:
        warn(f"{suite} has no runs to investigate. `benchhouse backfill` measures its history.")
    elif newest[0]["dirty"]:
        warn("the newest run had uncommitted changes, so it is not investigated. Commit them, or set `follow`.")
    elif not newest[0]["is_baseline"]:
        warn(
            f"the newest run is of {newest[0]['branch']}, and only {newest[0]['baseline_branch']} is investigated. "
            "The key `baseline_branch` names another."
        )
