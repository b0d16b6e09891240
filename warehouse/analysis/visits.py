"""Weighs each cut against a visit to a mode: a level that the series reaches time and again, and leaves.

A visit starts at a cut and ends at the next cut that undoes it, or lies at an end of the series. It is the more likely
a mode the more often the series goes that far, and the closer its length is to that of the other visits.
"""

from dataclasses import dataclass
from math import lgamma, log

import numpy as np

from warehouse.analysis.drift import STEP_RATE
from warehouse.analysis.levels import Values, level_means

# Two moves are alike within this factor.
ALIKE = 1.5
# Before any visit is seen, their lengths are believed as if this many had ended after two points each.
PRIOR_VISITS = 2
# A real step is undone after exactly n points with a chance of this over n.
UNDONE = 0.1


@dataclass(frozen=True)
class Visit:
    """The points from `start` up to `end` lie `size` from those around them."""

    start: int
    end: int
    size: float


def visits_of(values: Values, cuts: list[int]) -> list[Visit]:
    jumps = np.diff(level_means(values, cuts))
    undoes = _are_alike(jumps[:, None], -jumps)
    visits = []
    for number, (cut, jump) in enumerate(zip(cuts, map(float, jumps), strict=True)):
        later = np.flatnonzero(undoes[number, number + 1 :])
        visits.append(Visit(cut, cuts[number + 1 + later[0]] if len(later) else len(values), jump))
        if not undoes[number, :number].any():
            visits.append(Visit(0, cut, -jump))
    return visits


def without_modes(values: Values, measured: Values, cuts: list[int]) -> tuple[Values, list[int]]:
    """What to add to the values to undo the visits that are likelier modes than not, and the cuts that remain."""
    shifts = np.zeros(len(values))
    while odds := mode_odds(values + shifts, measured, cuts):
        modes = [visit for visit in odds if odds[visit] > 0]
        if not modes:
            break
        # Of two levels that alternate, the mode is the one in which less time is spent.
        seed = min(modes, key=lambda mode: sum(each.end - each.start for each in odds if _is_like(each, mode)))
        for visit in modes:
            if _is_like(visit, seed) and {visit.start, visit.end} <= {0, *cuts, len(values)}:
                shifts[visit.start : visit.end] -= visit.size
                cuts = [cut for cut in cuts if cut not in (visit.start, visit.end)]
    return shifts, cuts


def mode_odds(values: Values, measured: Values, cuts: list[int]) -> dict[Visit, float]:
    """The log odds that each visit is to a mode. `measured` is `values` with the spikes, spells and modes left in."""
    count, edges = len(values), [0, *cuts, len(values)]
    residuals = measured - np.repeat(level_means(values, cuts), np.diff(edges))
    visits, odds = visits_of(values, cuts), {}
    starts, ends, sizes = np.array([(visit.start, visit.end, visit.size) for visit in visits]).reshape(-1, 3).T
    for visit in visits:
        is_away = _are_alike(residuals, visit.size)
        is_away[visit.start : visit.end] = False
        is_other = _are_alike(sizes, visit.size) & (starts > 0) & (ends < count)
        is_other &= (ends <= visit.start) | (starts >= visit.end)
        others = int(is_other.sum() + np.count_nonzero(is_away[1:] & ~is_away[:-1]))
        points = int((ends - starts)[is_other].sum() + is_away.sum())
        odds[visit] = _odds(visit, count, others, points)
    return odds


def _odds(visit: Visit, count: int, others: int, points: int) -> float:
    """A visit ends at each point by one unknown chance, which has a beta prior and is learnt from the `others`."""
    # One other visit is no pattern: a change that was reverted often lands again.
    if others < 2:
        return -np.inf
    length, has_ended = visit.end - visit.start, visit.start > 0 and visit.end < count
    left, stayed = PRIOR_VISITS + others, PRIOR_VISITS + points - others
    as_long = _log_beta(left + has_ended, stayed + length - 1) - _log_beta(left, stayed)
    as_mode = log((others - 1) / (count - length)) + as_long
    return as_mode - log(STEP_RATE * (UNDONE / length if has_ended else 1))


def _log_beta(first: float, second: float) -> float:
    return lgamma(first) + lgamma(second) - lgamma(first + second)


def _is_like(visit: Visit, other: Visit) -> bool:
    return bool(_are_alike(np.array(visit.size), other.size))


def _are_alike(moves: Values, others: Values | float) -> "np.typing.NDArray[np.bool_]":
    return (moves - others / ALIKE) * (moves - others * ALIKE) <= 0
