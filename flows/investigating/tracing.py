"""Traces confirmed slowdowns to the commits that caused them."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace

from flows.bisecting.search import search
from flows.measuring.goal import series_key
from warehouse.rows import Row

# A slowdown is undone if less than this share of it is left.
LEFT_WHEN_UNDONE = 1 / 3

# Runs two commits in turns for these series, to see whether the second is so many percent slower. It gives their rows
# of gate_standings, or None if a commit cannot be measured.
Compare = Callable[[str, str, list[Row], float], list[Row] | None]


@dataclass(frozen=True)
class Step:
    """The series of `rows` are slower at the last of `commits` than at the first, in runs made for no other purpose.

    If it `has_a_culprit`, the first is the last one's first parent.
    """

    commits: list[str]
    rows: list[Row]
    has_a_culprit: bool = False


@dataclass(frozen=True)
class Tracer:
    """A slowdown counts from `least_pct`. Commits that are `known_guilty` of other ones are tried before any search."""

    compare: Compare
    first_parent_line: Callable[[str, str], list[str]]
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
                leader = _largest(left.values())
                step = self._search(commits, list(left.values()))
            rests = [(row, _rest_pct(left.pop(series_key(row)), row)) for row in step.rows]
            left.pop(series_key(leader) if leader else "", None)
            before, after = commits[: commits.index(step.commits[0]) + 1], commits[commits.index(step.commits[-1]) :]
            undoing = self._undoing(after, [row for row, rest in rests if rest <= -self.least_pct])
            yield from self._blamed(replace(step, rows=_not_undone(step, undoing)))
            parts = [before, after]
            if undoing.rows:
                parts[1:] = after[: after.index(undoing.commits[-1]) + 1], after[after.index(undoing.commits[0]) :]
            unexplained = [row for row, rest in rests if abs(rest) >= self.least_pct]
            for part in parts:
                yield from self.steps(part, self._step_across(part, unexplained).rows)

    def _search(self, commits: list[str], slower: list[Row]) -> Step:
        """Bisects the largest slowdown, and then tries the others at the commit that it has found."""
        leader = _largest(slower)
        others = [row for row in slower if row is not leader]
        rows: dict[tuple[str, str], Row | None] = {}

        def compare(older: str, newer: str, pct: float) -> Row | None:
            rows[older, newer] = next(iter(self.compare(older, newer, [leader], pct) or []), None)
            return rows[older, newer]

        found = search(commits, leader["worse_pct"] if math.isfinite(leader["worse_pct"]) else 100, compare)
        between = commits[commits.index(found.before) : commits.index(found.after) + 1]
        if found.is_confirmed and (confirmed := rows[found.before, found.after]):
            return Step(between, [confirmed, *self._step_across(between, others).rows])
        again = self.compare(between[0], between[-1], slower, self.least_pct)
        # Commits that can no longer be run do not take back what they have shown.
        return Step(commits, slower) if again is None else Step(between, _regressions(again))

    def _undoing(self, later: list[str], series: list[Row]) -> Step:
        """Where the series got faster again, as a step backwards through the `later` commits."""
        backwards = self._step_across(later[::-1], series)
        return self._search(backwards.commits, backwards.rows) if backwards.rows else backwards

    def _blamed(self, step: Step) -> Iterator[Step]:
        """A step from a branch to its merge may lie on the merge's other side, which is searched too."""
        if not step.rows:
            return
        line = self.first_parent_line(step.commits[0], step.commits[-1])
        if line[0] == step.commits[0] or len(line) < 2:
            yield replace(step, has_a_culprit=line == step.commits and len(line) == 2)
            return
        left = {series_key(row): row for row in step.rows}
        for part in (line[:-1], line[-2:]):
            for found in self.steps(part, self._step_across(part, list(left.values())).rows):
                yield found
                for row in found.rows:
                    left.pop(series_key(row), None)
        if left:
            yield Step(step.commits, list(left.values()))

    def _step_across(self, commits: list[str], series: list[Row]) -> Step:
        rows = self.compare(commits[0], commits[-1], series, self.least_pct) if series and len(commits) > 1 else None
        return Step(commits, _regressions(rows or []))


def _regressions(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row["standing"] == "regression"]


def _largest(rows: Collection[Row]) -> Row:
    return max(rows, key=lambda row: row["worse_pct"])


def _rest_pct(whole: Row, step: Row) -> float:
    """How much worse the other commits of the range have made it."""
    level = 100 + (-1 if step["higher_is_better"] else 1) * step["worse_pct"]
    return float(100 * (whole["worse_pct"] - step["worse_pct"]) / level) if level > 0 else 0.0


def _not_undone(step: Step, undoing: Step) -> list[Row]:
    taken_back = {series_key(row): row["worse_pct"] for row in undoing.rows}
    return [row for row in step.rows if taken_back.get(series_key(row), 0) < (1 - LEFT_WHEN_UNDONE) * row["worse_pct"]]
