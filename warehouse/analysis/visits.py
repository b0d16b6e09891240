"""Weighs each cut against a visit to a mode: a level that the machine reaches time and again, and leaves.

A visit starts at a cut and ends at the next cut that undoes it, or lies at an end of the series. It is the more likely
a mode the more often the series goes that far, and the better its length fits those of the other visits.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from warehouse.analysis.drift import step_rate
from warehouse.analysis.levels import Values, level_means

# Two moves are alike within this factor.
ALIKE = 1.5
# The prior: this share of series have modes that last, and in the others each run falls into a mode by itself.
LASTING = 0.2
# A lasting visit takes n points or more with a chance of n to the power of minus one of these.
TAILS = np.array([0.5, 1.0, 2.0])
# The chance that a point starts a visit to a mode which the series shows nowhere else.
UNSEEN_RATE = 1 / 1000
# A real step is undone after exactly n points with a chance of this over n.
UNDONE = 0.1


@dataclass(frozen=True)
class _Visit:
    """The points from `start` up to `end` lie `size` from those around them."""

    start: int
    end: int
    size: float


def mode_odds(values: Values, measured: Values, cuts: list[int]) -> Values:
    """The odds of a mode against a step at each cut. `measured` is `values` with its spikes and modes left in."""
    count, means = len(values), level_means(values, cuts)
    residuals = measured - np.repeat(means, np.diff([0, *cuts, count]))
    visits, odds = _visits(cuts, np.diff(means), count), np.zeros(count + 1)
    starts, ends, sizes = np.array([(visit.start, visit.end, visit.size) for visit in visits]).T
    for visit in visits:
        # The other visits are those between two cuts, and those too short to have any.
        is_other = _are_alike(sizes, visit.size) & (starts > 0) & (ends < count)
        is_other &= (ends <= visit.start) | (starts >= visit.end)
        is_away = _are_alike(residuals, visit.size)
        is_away[visit.start : visit.end] = False
        turns = np.flatnonzero(np.diff(is_away, prepend=False, append=False))
        others = np.concatenate([(ends - starts)[is_other], turns[1::2] - turns[::2]], dtype=float)
        odds[[visit.start, visit.end]] += _odds(visit, count, others)
    return odds[cuts]


def _visits(cuts: list[int], rises: Values, count: int) -> list[_Visit]:
    undoes = _are_alike(rises[:, None], -rises)
    visits = []
    for number, (cut, rise) in enumerate(zip(cuts, map(float, rises), strict=True)):
        later = np.flatnonzero(undoes[number, number + 1 :])
        visits.append(_Visit(cut, cuts[number + 1 + later[0]] if len(later) else count, rise))
        if not undoes[number, :number].any():
            visits.append(_Visit(0, cut, -rise))
    return visits


def _odds(visit: _Visit, count: int, others: Values) -> float:
    """`others` holds the lengths of the other visits to the same mode, which show how long such a visit lasts."""
    length, has_ended = visit.end - visit.start, visit.start > 0 and visit.end < count
    # One other visit is no pattern: a change that was reverted often lands again.
    others = others if len(others) > 1 else others[:0]
    rate = UNSEEN_RATE + max(len(others) - 1, 0) / (count - length)
    lengths, share = np.append(others, length), min(others.sum() / (count - length), 0.9)
    # The chance of lasting so long, and longer: first where runs are independent, then under each power law.
    reached, passed = (np.vstack([share ** (each - 1), each ** -TAILS[:, None]]) for each in (lengths, lengths + 1))
    fits = np.log(np.maximum(reached - passed, 1e-300))[:, :-1].sum(axis=1)
    weights = np.exp(fits - fits.max()) * np.append(1 - LASTING, np.full(len(TAILS), LASTING / len(TAILS)))
    as_mode = rate * np.average(reached[:, -1] - has_ended * passed[:, -1], weights=weights)
    return float(as_mode / (step_rate(count) * (UNDONE / length if has_ended else 1)))


def _are_alike(moves: Values, others: Values | float) -> NDArray[np.bool_]:
    return (moves - others / ALIKE) * (moves - others * ALIKE) <= 0
