"""Weighs each cut against a visit to a mode: a level that the series reaches time and again, and leaves.

A visit starts at a cut and ends at the next cut that undoes it, or lies at an end of the series. It is the more likely
a mode the more often the series goes that far, and the closer its length is to that of the other visits.
"""

from dataclasses import dataclass

import numpy as np

from warehouse.analysis.drift import STEP_RATE
from warehouse.analysis.levels import Values, level_means

# Two moves are alike within this factor.
ALIKE = 1.5
# A visit lasts n points or more with a chance of n to the power of minus one of these.
TAILS = np.array([0.5, 1.0, 2.0])
HAS_SPELLS = 0.2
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
        turns = np.flatnonzero(np.diff(is_away, prepend=False, append=False))
        odds[visit] = _odds(visit, count, np.concatenate([(ends - starts)[is_other], turns[1::2] - turns[::2]]))
    return odds


def _odds(visit: Visit, count: int, others: Values) -> float:
    """Lengths follow a power law, since a machine's spells have no typical length. `others` show how steep it is."""
    # One other visit is no pattern: a change that was reverted often lands again.
    if len(others) < 2:
        return -np.inf
    length, has_ended = visit.end - visit.start, visit.start > 0 and visit.end < count
    lengths = np.append(others, length)
    share = min(others.sum() / (count - length), 0.9)
    # The chance of lasting so long, and longer: first where runs are independent, then under each power law.
    reached, passed = (np.vstack([share ** (each - 1), each ** -TAILS[:, None]]) for each in (lengths, lengths + 1))
    fits = np.log(np.maximum(reached - passed, 1e-300))[:, :-1].sum(axis=1)
    weights = np.exp(fits - fits.max()) * [1 - HAS_SPELLS, *[HAS_SPELLS / len(TAILS)] * len(TAILS)]
    as_long = np.average(reached[:, -1] - has_ended * passed[:, -1], weights=weights) + 1e-300
    as_mode = (len(others) - 1) / (count - length) * as_long
    return float(np.log(as_mode / (STEP_RATE * (UNDONE / length if has_ended else 1))))


def _are_alike(moves: Values, others: Values | float) -> "np.typing.NDArray[np.bool_]":
    return (moves - others / ALIKE) * (moves - others * ALIKE) <= 0
