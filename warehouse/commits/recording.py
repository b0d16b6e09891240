"""Brings the warehouse's commit graph up to date with a clone."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from warehouse.commits.branches import Baseline
from warehouse.commits.clone import Ancestry, hashes_among, read_ancestry, subjects_and_authors
from warehouse.commits.graph import Graph, ancestors, descendants, history_times
from warehouse.git import ask_git
from warehouse.rows import Row, Rows
from warehouse.store.database import Database

_EPOCH = datetime.fromtimestamp(0, UTC)
_TICK = timedelta(microseconds=1)
_DROPPED_AT = """
SELECT commit_sha, epoch(max(seen_at)) FROM stored_commits WHERE baseline_branch = $1
GROUP BY commit_sha HAVING bool_or(is_on_baseline) AND NOT arg_max(is_on_baseline, seen_at)
"""


def record_commits(
    database: Database, folder: Path, baseline: Baseline, planned: Mapping[str, str | None] | None = None
) -> None:
    """Stores the measured commits that the clone has, those between them, and which are on their baseline branch.

    `planned` are commits that are about to be measured, each with its branch.
    """
    planned = planned or {}
    database.snapshot.refresh()
    filed = database.query("SELECT DISTINCT commit_sha, baseline_branch FROM stored_runs").values
    stored = {(row["commit_sha"], row["baseline_branch"]): row for row in database.query("FROM commit_states")}
    names = hashes_among(name for name, _ in filed) | planned.keys()
    branches = {baseline.name, *(branch for _, branch in filed if branch)} if names else set()
    tips = {branch: replace(baseline, name=branch).tips(folder) for branch in branches}
    # CI may check out a commit of the baseline branch without moving, or even fetching, the branch itself.
    heads = {sha: sha for sha, branch in planned.items() if branch == baseline.name and branch}
    starts = {*names, *(sha for sha, _ in stored), *(sha for refs in tips.values() for sha in refs.values())}
    clone = read_ancestry(folder, starts if names else ())
    if not (measured := clone.resolve(names)):
        return
    commits = _described(folder, clone, measured, {sha: row for (sha, _), row in stored.items()})
    graph = {sha: row["parents"] for sha, row in commits.items()} | clone.parents
    used = {branch for name, branch in filed if name in measured and branch} | {
        branch for sha, branch in stored if sha in clone.parents
    }
    rows = []
    for branch in used | {baseline.name} if planned or not used else used:
        before = {sha: row["is_on_baseline"] for (sha, other), row in stored.items() if other == branch}
        refs, held = tips.get(branch, {}), heads if branch == baseline.name else {}
        is_outdated = _is_outdated(folder, graph, refs, database.query(_DROPPED_AT, branch))
        now = before | ({} if is_outdated else _membership(folder, clone, graph, commits, before, refs))
        now |= dict.fromkeys(ancestors(graph, held), True)
        rows += [row | {"baseline_branch": branch, "is_on_baseline": now.get(sha)} for sha, row in commits.items()]
    changed = [
        row for row in rows if row.items() - _comparable(stored.get((row["commit_sha"], row["baseline_branch"])))
    ]
    if changed:
        _add(database, changed, after=max((row["seen_at"] for row in stored.values()), default=_EPOCH))


def repository_of(database: Database, folder: Path) -> str | None:
    """The identity of the repository around the folder."""
    if not (head := ask_git(folder, "rev-parse", "--verify", "--quiet", "HEAD")):
        return None
    known = {row["commit_sha"]: row["repository"] for row in database.query("FROM commits")}
    return _identity(read_ancestry(folder, [head, *known]), head, known)


def _identity(clone: Ancestry, sha: str, known: Mapping[str, str | None]) -> str | None:
    """Its first commit. A repository keeps the identity that it has in the warehouse if that commit is rewritten."""
    related = {*clone.parents, *(parent for parents in clone.parents.values() for parent in parents)}
    identities = {known[other] for other in related & known.keys()} - {None}
    root = clone.root_of(sha)
    return root if root in identities else min(filter(None, identities), default=root)


def _described(folder: Path, clone: Ancestry, measured: Mapping[str, str], stored: Mapping[str, Row]) -> dict[str, Row]:
    """The fields of every commit of this repository that is to be stored, whatever its branch."""
    shas = set(measured.values())
    identity = _identity(
        clone, max(shas, key=clone.seconds.__getitem__), {s: r["repository"] for s, r in stored.items()}
    )
    whole = {sha: row["parents"] for sha, row in stored.items()} | clone.parents
    related = descendants(whole, ancestors(whole, clone.parents))
    own = {sha: row for sha, row in stored.items() if sha in related or (identity and row["repository"] == identity)}
    graph = {sha: row["parents"] for sha, row in own.items()} | clone.parents
    kept = own.keys() | (ancestors(graph, shas | own.keys()) & descendants(graph, shas | own.keys()))
    ticks = {sha: seconds * 10**6 for sha, seconds in clone.seconds.items()}
    # A shallow clone lacks the ancestors that made a stored time later than the commit's own.
    ticks |= {sha: (row["history_time"] - _EPOCH) // _TICK for sha, row in own.items()}
    times = history_times(graph, ticks)
    texts = subjects_and_authors(folder, kept - own.keys())
    abbreviations = {sha: set(row["abbreviations"]) for sha, row in own.items()}
    for name, sha in measured.items():
        abbreviations.setdefault(sha, set()).update({name} - {sha})
    return {
        sha: {
            "commit_sha": sha,
            "parents": tuple(graph[sha]),
            "subject": own[sha]["subject"] if sha in own else texts[sha][0],
            "author": own[sha]["author"] if sha in own else texts[sha][1],
            "commit_time": own[sha]["commit_time"] if sha in own else datetime.fromtimestamp(clone.seconds[sha], UTC),
            "history_time": _EPOCH + times[sha] * _TICK,
            "repository": own.get(sha, {}).get("repository") or identity,
            "abbreviations": tuple(sorted(abbreviations.get(sha, ()))),
        }
        for sha in kept
    }


def _membership(
    folder: Path,
    clone: Ancestry,
    graph: Graph,
    commits: Mapping[str, Row],
    before: Mapping[str, bool | None],
    tips: Mapping[str, str],
) -> dict[str, bool]:
    """Whether the branch holds each commit, as far as this clone can tell."""
    held = ancestors(graph, tips.values())
    known = dict.fromkeys(held & commits.keys(), True)
    if clone.is_shallow or not tips:
        return known
    absent = commits.keys() - held
    dropped = _dropped(folder, clone, graph, {sha: commits[sha] for sha in absent if before.get(sha)}, tips)
    return known | {sha: False for sha in absent if sha in dropped or (sha in clone.parents and not before.get(sha))}


def _dropped(
    folder: Path, clone: Ancestry, graph: Graph, missing: Mapping[str, Row], tips: Mapping[str, str]
) -> set[str]:
    """Of the commits that were on the branch and are not on it here, those that it has lost.

    The others only show that this clone is behind the one that saw them.
    """
    if not missing:
        return set()
    reflogs = (ask_git(folder, "rev-list", "--walk-reflogs", ref, "--") or "" for ref in tips)
    once_held = read_ancestry(folder, {sha for reflog in reflogs for sha in reflog.split()}).parents
    # A commit that was never pushed says nothing about what the remote has dropped.
    pushed = set(_remote_first(tips).values())
    newest = pushed - ancestors(graph, (parent for tip in pushed for parent in graph[tip]))
    ahead = descendants(graph, newest)
    moved_at = max(clone.seconds[tip] for tip in newest)
    return {
        sha
        for sha, row in missing.items()
        if sha in once_held or (sha not in ahead and row["commit_time"].timestamp() <= moved_at)
    }


def _is_outdated(folder: Path, graph: Graph, tips: Mapping[str, str], dropped: Rows) -> bool:
    """Whether the branch here still holds a commit that another clone has seen dropped since this one last moved."""
    held = {ref: ancestors(graph, [tip]) for ref, tip in tips.items()} if dropped else {}
    for sha, dropped_at in dropped.values:
        holders = _remote_first({ref: tips[ref] for ref in held if sha in held[ref]})
        if holders and all(_moved_at(folder, ref) < dropped_at for ref in holders):
            return True
    return False


def _remote_first(tips: Mapping[str, str]) -> Mapping[str, str]:
    return {ref: sha for ref, sha in tips.items() if ref.startswith("refs/remotes/")} or tips


def _moved_at(folder: Path, ref: str) -> float:
    """When the ref last moved here. One that never has, as after a clone, is as old as the packed refs."""
    for name in (f"logs/{ref}", "packed-refs"):
        if (path := folder / (ask_git(folder, "rev-parse", "--git-path", name) or name)).exists():
            return path.stat().st_mtime
    return float("inf")


def _comparable(row: Row | None) -> Collection[tuple[str, object]]:
    return {(name, tuple(value) if isinstance(value, list) else value) for name, value in (row or {}).items()}


def _add(database: Database, rows: list[Row], after: datetime) -> None:
    from warehouse.store.landing import Landing

    # Another machine's clock may be ahead of ours.
    seen_at = max(datetime.now(UTC), after + _TICK)
    with Landing(database) as landing:
        landing.add("commits", [row | {"seen_at": seen_at} for row in rows])
        landing.commit()
