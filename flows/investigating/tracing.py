"""Traces confirmed slowdowns to the commits that caused them."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from flows.bisecting.search import search
from flows.measuring.goal import series_key
from warehouse.rows import Row

# Runs two commits in turns for these series, to see whether the second is so many percent slower. It gives their rows
# of gate_standings, or None if a commit cannot be measured.
Compare = Callable[[str, str, list[Row], float], list[Row] | None]


@dataclass(frozen=True)
class Step:
    """The series of `rows` are slower at the last of `commits` than at the first, in runs made for no other purpose."""

    commits: list[str]
    rows: list[Row]


@dataclass(frozen=True)
class Tracer:
    """A slowdown counts from `least_pct`. Commits that are `known_guilty` of other ones are tried before any search."""

    compare: Compare
    least_pct: float
    known_guilty: Collection[str]

    def steps(self, commits: list[str], slower: list[Row]) -> Iterator[Step]:
        """`slower` has the series that differ from the first commit to the last."""
        left = {series_key(row): row for row in slower}
        hints = [
            commits[index - 1 : index + 1] for index, sha in enumerate(commits) if index and sha in self.known_guilty
        ]
        while left:
            if hints:
                step, leader = self._step_across(hints.pop(), list(left.values())), None
            else:
                leader = max(left, key=lambda key: left[key]["worse_pct"])
                step = self._search(commits, left[leader], [row for key, row in left.items() if key != leader])
            if step.rows:
                yield step
            larger = [whole for row in step.rows if self._is_more_left(whole := left.pop(series_key(row)), row)]
            left.pop(leader or "", None)
            for part in (commits[: commits.index(step.commits[0]) + 1], commits[commits.index(step.commits[-1]) :]):
                if len(part) > 1:
                    yield from self.steps(part, self._step_across(part, larger).rows)

    def _search(self, commits: list[str], leader: Row, others: list[Row]) -> Step:
        """Bisects the largest slowdown, and then tries the others at the commit that it has found."""
        rows: dict[tuple[str, str], Row | None] = {}

        def compare(older: str, newer: str, pct: float) -> Row | None:
            rows[older, newer] = next(iter(self.compare(older, newer, [leader], pct) or []), None)
            return rows[older, newer]

        found = search(commits, leader["worse_pct"] if math.isfinite(leader["worse_pct"]) else 100, compare)
        between = commits[commits.index(found.before) : commits.index(found.after) + 1]
        if found.is_confirmed and (confirmed := rows[found.before, found.after]):
            return Step(between, [confirmed, *self._step_across(between, others).rows])
        return self._step_across(between, [leader, *others])

    def _step_across(self, commits: list[str], series: list[Row]) -> Step:
        rows = self.compare(commits[0], commits[-1], series, self.least_pct) if series else None
        return Step(commits, [row for row in rows or [] if row["standing"] == "regression"])

    def _is_more_left(self, whole: Row, step: Row) -> bool:
        return bool(100 * (whole["worse_pct"] - step["worse_pct"]) / (100 + step["worse_pct"]) >= self.least_pct)
