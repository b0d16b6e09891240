"""Finds the runs that lie beside the line of history in which steps are searched for."""

from warehouse.commits.graph import off_the_longest_line
from warehouse.store.database import Database

_MEASURED = """
SELECT list(full_sha), list(run_id) FROM run_order WHERE is_baseline AND full_sha IS NOT NULL GROUP BY place
"""


def runs_on_side_lines(database: Database) -> list[str]:
    """Where two branches were both measured and then merged, those on the one with fewer measured commits."""
    if not database.snapshot.files("commits"):
        return []
    graph = dict(map(tuple, database.query("SELECT commit_sha, parents FROM commits ORDER BY history_time").values))
    if all(len(parents) < 2 for parents in graph.values()):
        return []
    runs = []
    for shas, run_ids in database.query(_MEASURED).values:
        beside = off_the_longest_line(graph, list(graph), set(shas))
        runs += [run_id for sha, run_id in zip(shas, run_ids, strict=True) if sha in beside]
    return sorted(runs)
