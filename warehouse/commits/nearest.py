"""Orders the ancestors of a commit by how near they are to it."""

from warehouse.commits.graph import ancestors, descendants, history_times
from warehouse.store.database import Database

_COMMITS = """
SELECT commit_sha, parents, epoch_us(history_time), commit_sha IN (
    SELECT full_sha FROM run_order WHERE is_baseline AND was_on_baseline AND full_sha IS NOT NULL
)
FROM commits ORDER BY history_time
"""


def nearest_ancestors(database: Database, sha: str) -> list[str]:
    """The commit and then its stored ancestors, none before one of its own descendants.

    Where two merged lines are equally near, the one that was last measured on the baseline branch comes first.
    """
    rows = database.query(_COMMITS).values
    graph = {commit: parents for commit, parents, _, _ in rows}
    line = ancestors(graph, [sha]) & graph.keys()
    times = history_times({commit: graph[commit] for commit in line}, {row[0]: row[2] for row in rows})
    on_baseline = {row[0] for row in rows if row[3]}
    last_on_baseline: dict[str, int] = {}
    for commit in sorted(line, key=times.__getitem__):
        inherited = (last_on_baseline.get(parent, 0) for parent in graph[commit])
        last_on_baseline[commit] = times[commit] if commit in on_baseline else max(inherited, default=0)
    return sorted(line, key=lambda commit: (last_on_baseline[commit], times[commit], commit), reverse=True)


def may_hide_nearer(database: Database, sha: str, baselines: list[str]) -> bool:
    """Whether the stored ancestry of a commit breaks off above its baselines, while a later commit was measured."""
    rows = database.query(_COMMITS).values
    graph = {commit: parents for commit, parents, _, _ in rows}
    line, behind = ancestors(graph, [sha]), ancestors(graph, baselines)
    since = min((time for commit, _, time, _ in rows if commit in baselines), default=0)
    later = {commit for commit, _, time, is_measured in rows if is_measured and time > since}
    return bool(line - behind - graph.keys()) and bool(later - line - descendants(graph, [sha]))
