"""Compares a flow's runs with those of the nearest measured ancestors."""

from dataclasses import dataclass

from flows.planning.invocation import Invocation
from warehouse.commits.nearest import may_hide_nearer, nearest_ancestors
from warehouse.git import is_shallow
from warehouse.reports.cases import job_title
from warehouse.reports.comparison.query import Comparison, compare_with_baseline
from warehouse.reports.text import first_few, short_commit
from warehouse.store.database import Database

_BASELINES = "SELECT DISTINCT commit_sha FROM compared_runs WHERE side = 'a' ORDER BY ALL"
_OTHER_RUN = """
SELECT 1 FROM stored_runs
WHERE suite = $1 AND invocation_id != $2 AND status = 'ok' AND coalesce(commit_sha != $3::TEXT, true) LIMIT 1
"""


@dataclass(frozen=True)
class AgainstBaseline:
    """A comparison with the baseline, or None if there is none. `lack` says what has none, and the remedy."""

    title: str
    comparison: Comparison | None
    lack: str | None


def may_have_baseline(invocation: Invocation, database: Database) -> bool:
    """A quick look for an earlier run of other code, which spares most first runs and repeats the comparison."""
    revision = invocation.plan.revision
    judged = None if revision.edits.any_tracked else revision.sha
    return bool(database.query(_OTHER_RUN, invocation.suite.name, invocation.id, judged))


def against_baseline(invocation: Invocation, database: Database) -> AgainstBaseline:
    commit = invocation.plan.revision.commit
    ancestors = nearest_ancestors(database, commit.sha) if commit else []
    # Only edits to tracked files have their own commit for a baseline. A stray file must not excuse that commit.
    ancestors = ancestors if invocation.plan.revision.edits.any_tracked else ancestors[1:]
    limits, benchmarks = invocation.plan.limits, invocation.request.benchmarks
    comparison = compare_with_baseline(database, invocation.id, ancestors, limits, benchmarks)
    baselines = database.query(_BASELINES).column("commit_sha")
    unjudged = [job_title(*job) for job in database.query("FROM unjudged_jobs('compared', 'compared_runs')").values]
    if not baselines:
        return AgainstBaseline("", None, _no_baseline(invocation, ""))
    names = [short_commit(sha) for sha in baselines if sha]
    title = f"The baseline{'s' * (len(names) > 1)} {first_few(names)}" if names else "An earlier run with no commit"
    lack = _no_baseline(invocation, f" for {first_few(unjudged)}") if unjudged else None
    if commit and is_shallow(invocation.request.suite_file.parent) and may_hide_nearer(database, commit.sha, baselines):
        lack = lack or "this shallow clone cannot show which baseline is nearest. Run `git fetch --unshallow`"
    return AgainstBaseline(f"{title} (A) against this run (B)", comparison, lack)


def _no_baseline(invocation: Invocation, which: str) -> str:
    if not invocation.plan.revision.commit:
        return f"there is no baseline yet{which}. The next run will be compared with this one"
    if is_shallow(invocation.request.suite_file.parent):
        return (
            f"there is no baseline{which} among the ancestors that this shallow clone has. "
            "Run `git fetch --unshallow`, or use --against"
        )
    return (
        f"there is no baseline yet{which} among this commit's ancestors. "
        "Measure one on the baseline branch, with this host and kind of device, or use --against"
    )
