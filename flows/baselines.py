"""Chooses the earlier runs that a flow's own are compared with."""

from dataclasses import dataclass

from flows.invocation import Invocation
from warehouse.git import ask_git, is_shallow
from warehouse.reports.text import short_commit
from warehouse.rows import Row
from warehouse.store.database import Database

# Imported history may name a release instead, of which git knows nothing.
_MEASURED = "SELECT DISTINCT commit_sha FROM runs WHERE suite = $1 AND is_hash(commit_sha)"


@dataclass(frozen=True)
class Baselines:
    """`jobs` are the rows of baseline_for. `has_strangers` says that measured commits were passed over."""

    jobs: list[Row]
    warnings: list[str]
    has_strangers: bool


def find_baselines(invocation: Invocation, database: Database) -> Baselines:
    strangers = _not_among_ancestors(invocation, database)
    # A shallow clone lacks most of its ancestors, so there only depth and time can decide.
    is_known = not strangers or not is_shallow(invocation.request.suite_file.parent)
    passed_over = sorted(strangers) if is_known else []
    jobs = list(database.query("FROM baseline_for($1, $2::TEXT[])", invocation.id, passed_over))
    warnings = [
        f"this clone is shallow, so {short_commit(sha)} may not be an ancestor of this commit"
        for sha in sorted(strangers & {job["commit_sha"] for job in jobs})
    ]
    if any(job["is_same_code"] for job in jobs):
        warnings.append("no earlier commit was measured, so this says nothing about what this one changed")
    return Baselines(jobs, warnings, bool(passed_over))


def baseline_name(job: Row) -> str:
    if job["commit_sha"] is None:
        return "An earlier run with no commit"
    return f"{'An earlier run of' if job['is_same_code'] else 'The baseline'} {short_commit(job['commit_sha'])}"


def _not_among_ancestors(invocation: Invocation, database: Database) -> set[str]:
    """The suite's measured commits that were amended or reset away, or came after this one's branch began."""
    if not (own := invocation.plan.revision.commit):
        return set()
    hashes = set(database.query(_MEASURED, invocation.suite.name).column("commit_sha"))
    ancestors = (ask_git(invocation.request.suite_file.parent, "rev-list", own.sha, "--") or own.sha).split()
    return hashes.difference(sha[:length] for length in set(map(len, hashes)) for sha in ancestors)
