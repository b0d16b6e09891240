"""Walks a commit graph, which is a mapping from each commit to its parents. A parent may be missing from it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from graphlib import TopologicalSorter

Graph = Mapping[str, Sequence[str]]


def ancestors(graph: Graph, starts: Iterable[str]) -> set[str]:
    """The commits that can be reached from `starts`, these included."""
    found: set[str] = set()
    waiting = list(starts)
    while waiting:
        if (sha := waiting.pop()) not in found:
            found.add(sha)
            waiting += graph.get(sha, ())
    return found


def descendants(graph: Graph, starts: Iterable[str]) -> set[str]:
    """The commits from which one of `starts` can be reached, these included."""
    children: dict[str, list[str]] = {}
    for sha, parents in graph.items():
        for parent in parents:
            children.setdefault(parent, []).append(sha)
    return ancestors(children, starts)


def oldest_first(graph: Graph) -> list[str]:
    """Every commit after its parents."""
    return [sha for sha in TopologicalSorter(graph).static_order() if sha in graph]


def history_times(graph: Graph, times: Mapping[str, int]) -> dict[str, int]:
    """Each commit's time, raised where needed to one tick after its parents'. git calls this the corrected date."""
    corrected: dict[str, int] = {}
    for sha in oldest_first(graph):
        corrected[sha] = max([times[sha], *(corrected[parent] + 1 for parent in graph[sha] if parent in corrected)])
    return corrected


def off_the_longest_line(graph: Graph, order: Sequence[str], measured: Collection[str]) -> set[str]:
    """The measured commits that lie beside the line of descent with the most of them. `order` is oldest first.

    Two branches that were merged hold different code, so going from one to the other is no step in either.
    """
    lengths: dict[str, int] = {}
    previous: dict[str, str | None] = {}
    for sha in order:
        parent = max((parent for parent in graph[sha] if parent in lengths), key=lengths.__getitem__, default=None)
        previous[sha] = parent
        lengths[sha] = (lengths[parent] if parent else 0) + (sha in measured)
    # Shallow clones leave gaps in the graph, and the commits beyond a gap may well be on the line.
    beside: set[str] = set()
    seen: set[str] = set()
    for end in (sha for sha in reversed(order) if sha in measured):
        if end not in seen:
            line = ancestors({sha: [parent] for sha, parent in previous.items() if parent}, [end])
            reached = ancestors(graph, [end])
            beside |= reached - line - seen
            seen |= reached
    return beside & set(measured)
