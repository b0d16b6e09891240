"""The backfill flow: measures the past commits of a range, so that there is a history from the first day."""

import time
from dataclasses import replace
from datetime import timedelta

from prefect import flow

from flows.backfilling.choice import due_commits
from flows.benchmark import measure_backends
from flows.bisecting.history import commits_in_range, described
from flows.checkouts.revision import at_ref
from flows.orchestration.launch import Outcome, ending_in_a_state
from flows.orchestration.steps import name_flow_run, step
from flows.planning.flow_plan import plan_of_flow_run
from flows.planning.invocation import Invocation
from flows.planning.selection import check_patterns
from flows.reporting.publishing import publish_summary
from flows.suite.jobs import backends_in_order
from flows.system.console import say
from flows.system.priority import give_way
from warehouse.loading.run import short_hash
from warehouse.reports.backfill import Backfilled, backfill_document


@flow(name="backfill", retries=0, persist_result=False)
@ending_in_a_state
def backfill(
    commits: str,
    every: int | None = None,
    max_commits: int | None = None,
    retry_failed: bool = False,
    backends: list[str] | None = None,
    benchmarks: list[str] | None = None,
    repeats: int | None = None,
) -> Outcome[Backfilled]:
    plan = plan_of_flow_run(
        "backfill", backends, commits.split(".."), benchmarks=tuple(benchmarks or ()), repeats=repeats
    )
    folder = plan.request.suite_file.parent
    start, *shas = commits_in_range(folder, commits)
    name_flow_run(f"{plan.suite.name} backfill {start[:7]}..{shas[-1][:7]}")
    whole = Invocation(plan)
    with whole.database() as database:
        due, result = due_commits(database, plan, shas, every or 1, max_commits, retry_failed=retry_failed)
    began = time.monotonic()
    for done, (sha, names) in enumerate(due.items()):
        give_way()
        left = timedelta(seconds=round((time.monotonic() - began) / max(done, 1) * (len(due) - done)))
        say(f"[{done + 1}/{len(due)}] {described(folder, sha)}" + (f" (about {left} left)" if done else ""))
        placements = {name: plan.placements[name] for name in backends_in_order(plan.suite, names)}
        at_commit = replace(plan, revision=at_ref(folder, sha, plan.baseline), placements=placements)
        # An invocation is of one commit: that is what `latest` and a baseline mean.
        invocation = _measure(Invocation(at_commit, short_hash(whole.id, sha)), sha[:7])
        result.add(sha, described(folder, sha), invocation.problems)
        if invocation.problems and not whole.problems:
            whole.problems, whole.last_lines = invocation.problems, invocation.last_lines
        elif not invocation.problems and result.measured == 1:
            with whole.database() as database:
                check_patterns(database, invocation.id, plan.request.benchmarks)
    publish_summary(whole, "backfill", backfill_document(result), result.headline, [])
    if whole.problems and not (result.measured or result.measured_before):
        return Outcome(result, f"{result.headline} {whole.failure_message()}", 1)
    return Outcome(result, result.headline)


@step("commit", "measure {name}")
def _measure(invocation: Invocation, name: str) -> Invocation:
    invocation.prepare()
    measure_backends(invocation)
    return invocation
