"""Proposes the places where a series with noise of one size may step.

Noise that lasts for several runs looks like a pair of steps. So each set of cuts is scored together with the
autocorrelation that remains around it, and the set with the best penalised likelihood wins.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from warehouse.analysis.levels import Levelled, Values, level_means, levelled

SHORTEST_LEVEL = 2
# A level that lasts no longer and then turns back is a slow spell of the machine, unless it is many deviations away.
LONGEST_SPELL = 7
FARTHEST_SPELL = 10.0


@dataclass(frozen=True)
class _Fit:
    """`innovations` are the values less what the run before carries over; `variance` is that of their noise."""

    cuts: list[int]
    carry_over: float
    innovations: Values
    variance: float


def proposed(values: Values, handicaps: Values) -> Levelled:
    """The series with its likely cuts, less its short spells. `handicaps` are what a cut costs more at each index."""
    rough = levelled(values)
    fit = _best_fit(rough, handicaps)
    while calmer := _without_spells(rough, fit):
        rough = calmer
        fit = _best_fit(rough, handicaps)
    return replace(rough, cuts=fit.cuts)


def _best_fit(rough: Levelled, handicaps: Values) -> _Fit:
    """Drops the weakest cut until none is left, and keeps the best fit on the way."""
    count = len(rough.values)
    # The best of many places to cut gains about this much by chance in one flat series of several hundred.
    penalty = 7.5 + 1.6 * np.log(count)
    cuts = list(rough.cuts)
    for number in range(len(cuts)):
        cuts[number] = _best_place(_fit(rough, cuts), number, handicaps)
    fits = [_fit(rough, cuts)]
    while cuts:
        for weakest in _weakest(fits[-1]):
            del cuts[weakest]
            for neighbour in range(max(weakest - 1, 0), min(weakest + 1, len(cuts))):
                cuts[neighbour] = _best_place(_fit(rough, cuts), neighbour, handicaps)
        fits.append(_fit(rough, cuts))
    return min(fits, key=lambda fit: (count - 2) * np.log(fit.variance) + penalty * len(fit.cuts))


def _weakest(fit: _Fit) -> list[int]:
    """The weakest cut, last first. Among very many it is a few that are not neighbours, which saves time."""
    ranked = np.argsort([_gain(fit, number) for number in range(len(fit.cuts))])
    chosen: set[int] = set()
    for number in map(int, ranked[: 1 + len(ranked) // 25]):
        if not {number - 1, number + 1} & chosen:
            chosen.add(number)
    return sorted(chosen, reverse=True)


def _fit(rough: Levelled, cuts: list[int]) -> _Fit:
    values, count = rough.values, len(rough.values)
    residuals = values - np.repeat(level_means(values, cuts), np.diff([0, *cuts, count]))
    floor = count * rough.least_spread**2
    # A short series cannot show strong autocorrelation; what looks like it is a step.
    carry_over = float(
        np.clip(residuals[1:] @ residuals[:-1] / (residuals @ residuals + floor), 0, count / (count + 25))
    )
    noise = residuals[1:] - carry_over * residuals[:-1]
    squares = noise @ noise + (1 - carry_over**2) * residuals[0] ** 2
    innovations = values - carry_over * np.concatenate([values[:1], values[:-1]])
    return _Fit(list(cuts), carry_over, innovations, max(squares, floor) / count)


def _gains(fit: _Fit, number: int) -> tuple[int, Values]:
    """The squared t statistic of a cut at each place between its neighbours, and the index of the first place.

    In the innovations, a step shows in full at its first run, and less the carry-over from then on.
    """
    start, _, end = [0, *fit.cuts, len(fit.innovations)][number : number + 3]
    stretch = fit.innovations[start:end].copy()
    # The first innovation holds the previous step, and says nothing of this one.
    first = 1 if start else 0
    stretch = stretch[first:] - stretch[first:].mean()
    lasting = 1 - fit.carry_over
    later = np.arange(len(stretch))[::-1]
    matches = stretch + lasting * (np.cumsum(stretch[::-1])[::-1] - stretch)
    sizes = 1 + lasting**2 * later - (1 + lasting * later) ** 2 / len(stretch)
    return start + first, matches**2 / np.maximum(sizes, 1e-9) / fit.variance


def _gain(fit: _Fit, number: int) -> float:
    first, gains = _gains(fit, number)
    return float(gains[fit.cuts[number] - first])


def _best_place(fit: _Fit, number: int, handicaps: Values) -> int:
    """The median of the places between the cut's neighbours, each weighted by its likelihood."""
    start, cut, end = [0, *fit.cuts, len(handicaps)][number : number + 3]
    first, gains = _gains(fit, number)
    places = np.arange(start + SHORTEST_LEVEL, end - SHORTEST_LEVEL + 1)
    if not len(places):
        return cut
    scores = gains[places - first] - handicaps[places]
    likelihoods = np.cumsum(np.exp((scores - scores.max()) / 2))
    return int(places[np.searchsorted(likelihoods, likelihoods[-1] / 2)])


def _without_spells(rough: Levelled, fit: _Fit) -> Levelled | None:
    """The series with each short spell moved to the nearer level beside it, or None if it has none."""
    spread = np.sqrt(fit.variance / (1 - fit.carry_over**2))
    means = level_means(rough.values, fit.cuts)
    values, cuts = rough.values.copy(), set(fit.cuts)
    for (start, end), before, during, after in zip(pairwise(fit.cuts), means, means[1:], means[2:], strict=False):
        distance, cut = min((during - before, start), (during - after, end), key=lambda option: abs(option[0]))
        longest = LONGEST_SPELL if abs(distance) < FARTHEST_SPELL * spread else SHORTEST_LEVEL
        if end - start <= longest and (during - before) * (during - after) > 0 and {start, end} <= cuts:
            values[start:end] -= distance
            cuts.remove(cut)
    return replace(rough, values=values, cuts=sorted(cuts)) if len(cuts) < len(fit.cuts) else None
