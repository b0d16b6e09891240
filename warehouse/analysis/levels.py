"""A first, generous cut of a series into levels, which also takes out its spikes and its second mode."""

import math
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Values: TypeAlias = NDArray[np.float64]

# Distances are in standard deviations, and costs in twice the negative log-likelihood.
SPIKE_DISTANCE = 3.5
MODE_DISTANCE = 3.0
UNMISTAKABLE_DISTANCE = 6.0
RAREST_MODE = 0.04
CUT_COST = 13.0
MOST_LEVELS = 500
NOISE_WHEN_CONSTANT = 0.001


@dataclass(frozen=True)
class Noise:
    """Normal noise, except that a `share` of the runs lie `gap` away in a second mode."""

    spread: float
    gap: float = 0.0
    share: float = 0.0

    def costs(self, residuals: Values) -> tuple[Values, Values]:
        """The cost of taking each residual for the usual mode, and for the second."""
        usual = (residuals / self.spread) ** 2 - 2 * np.log(1 - self.share)
        if not self.share:
            return usual, np.full_like(usual, np.inf)
        return usual, ((residuals - self.gap) / self.spread) ** 2 - 2 * np.log(self.share)

    def without_second_mode(self, residuals: Values) -> Values:
        usual, second = self.costs(residuals)
        return np.where(second < usual, residuals - self.gap, residuals)


@dataclass(frozen=True)
class Levelled:
    """A series cut into levels, each starting at one of `cuts`. No fit may claim less noise than `least_spread`.

    `values` have neither a second mode nor spikes. Taking those out favours the levels by which they were told, so
    `evidence` has only lost a second mode so distant that no run can be mistaken.
    """

    values: Values
    evidence: Values
    cuts: list[int]
    least_spread: float


def levelled(values: Values) -> Levelled:
    """The values must be logarithms, or scaled to about 1."""
    spread, least = _spread_of_moves(values)
    levels, evidence = _best_levels(values, Noise(spread)), values
    if modes := _two_modes(values - levels, least) or _distant_modes(values, least):
        # Steps that the first fit missed blur the modes, so the second look is sharper.
        modes = _two_modes(values - _best_levels(values, modes), least) or modes
        levels = _best_levels(values, modes)
        # The second mode's share of the time is part of the level that people see.
        values = levels + modes.without_second_mode(values - levels) + modes.share * modes.gap
        if abs(modes.gap) >= UNMISTAKABLE_DISTANCE * modes.spread:
            evidence = values
        spread = max(_spread_of_moves(values)[0], least)
        levels = _best_levels(values, Noise(spread))
    residuals = values - levels
    spread = max(spread, _quantiles(np.abs(residuals), 0.5)[0] / 0.6745)
    is_spike = np.abs(residuals) > SPIKE_DISTANCE * spread
    residuals[is_spike] = np.interp(np.flatnonzero(is_spike), np.flatnonzero(~is_spike), residuals[~is_spike])
    return Levelled(levels + residuals, evidence, [int(index) + 1 for index in np.flatnonzero(np.diff(levels))], least)


def level_means(values: Values, cuts: list[int]) -> Values:
    means: Values = np.add.reduceat(values, [0, *cuts]) / np.diff([0, *cuts, len(values)])
    return means


def _spread_of_moves(values: Values) -> tuple[float, float]:
    """The noise that shows between neighbours, which steps hardly touch, and the least that is plausible."""
    moves = np.abs(np.diff(values))
    # Two thirds of a normal distribution lie within 0.967 standard deviations.
    spread = float(np.sort(moves)[2 * (len(moves) - 1) // 3]) / 0.967
    if spread < 1e-12:
        ticks = np.sort(moves[moves > 1e-12])
        # A coarse clock mostly repeats itself, and then moves by one tick.
        is_coarse = len(ticks) > 3 and ticks[3] < 1.001 * ticks[0]
        least = float(ticks[0]) / 2 if is_coarse else NOISE_WHEN_CONSTANT
        return least, least
    for _ in range(2):
        spread = float(np.sqrt(np.mean(moves[moves <= SPIKE_DISTANCE * spread] ** 2)))
    return spread / np.sqrt(2), spread / 100


def _best_levels(values: Values, noise: Noise) -> Values:
    """The level under each value that costs least overall, by Viterbi's method. A spike's cost is capped."""
    grain = noise.spread / 2
    grid = np.unique(np.round(values / grain)) * grain
    if len(grid) > MOST_LEVELS:
        grid = grid[np.linspace(0, len(grid) - 1, MOST_LEVELS).astype(int)]
    costs = np.minimum(np.minimum(*noise.costs(values[:, None] - grid)), SPIKE_DISTANCE**2)
    totals = np.zeros(len(grid))
    starts = np.zeros(len(grid), dtype=int)
    endings = []
    best = 0
    for index, row in enumerate(costs):
        by_cutting = totals[best] + CUT_COST
        starts[totals > by_cutting] = index
        totals = np.minimum(totals, by_cutting) + row
        best = int(totals.argmin())
        endings.append((starts[best], grid[best]))
    levels = np.empty_like(values)
    end = len(values)
    while end:
        start, levels[start:end] = endings[end - 1]
        end = start
    return levels


def _two_modes(residuals: Values, least_spread: float) -> Noise | None:
    """Two normal modes of one width, fitted by expectation and maximisation, if they fit clearly better than one."""
    low, high = _quantiles(residuals, RAREST_MODE / 2, 1 - RAREST_MODE / 2)
    inner = residuals[np.abs(residuals - (low + high) / 2) <= high - low]
    if len(inner) < 20 or inner.std() <= least_spread:
        return None
    # Around their mean, sums over the lower mode follow from those over the upper one.
    mean = float(inner.mean())
    inner, low, high, count = inner - mean, low - mean, high - mean, len(inner)
    variance = float(inner @ inner) / count
    share, spread = 0.5, (high - low) / 4
    for _ in range(15):
        before = low, high, share, spread
        slope = (high - low) / spread**2
        # The logistic function of the log odds for the upper mode.
        leanings = np.tanh(inner * (slope / 2) + (math.log(share / (1 - share)) - slope * (low + high) / 2) / 2)
        share, moment = (1 + float(leanings.sum()) / count) / 2, float(leanings @ inner) / count / 2
        if not RAREST_MODE < share < 1 - RAREST_MODE:
            return None
        low, high = -moment / (1 - share), moment / share
        spread = max(math.sqrt(max(0, variance - (1 - share) * low**2 - share * high**2)), least_spread)
    if high - low < MODE_DISTANCE * spread or _gain_over_one_mode(inner, *before) < CUT_COST:
        return None
    noise = Noise(spread, float(high - low), share)
    return noise if share <= 0.5 else replace(noise, gap=-noise.gap, share=1 - share)


def _gain_over_one_mode(values: Values, low: float, high: float, share: float, spread: float) -> float:
    lower = np.log(1 - share) - ((values - low) / spread) ** 2 / 2
    upper = np.log(share) - ((values - high) / spread) ** 2 / 2
    return float(2 * np.sum(np.logaddexp(lower, upper) + np.log(values.std() / spread) + 0.5))


def _quantiles(values: Values, *shares: float) -> list[float]:
    """As numpy.quantile gives them, which on a short series takes longer than all the rest."""
    ordered = np.sort(values)
    return [
        float(x) for x in np.interp([share * (len(ordered) - 1) for share in shares], np.arange(len(ordered)), ordered)
    ]


def _distant_modes(values: Values, least_spread: float) -> Noise | None:
    """Modes far apart pass for wide noise, which hides the steps, but their moves are either small or large."""
    small, large = _quantiles(np.abs(np.diff(values)), 0.25, 0.85)
    # Normal noise gives a ratio of 4.5.
    if large < 10 * small or small < least_spread:
        return None
    guess = Noise(float(small), float(large), share=0.5)
    return _two_modes(values - _best_levels(values, guess), least_spread)
