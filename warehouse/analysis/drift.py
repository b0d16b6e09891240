"""Weighs each cut against noise and drift: how much likelier are the values around it with a step than without?

Without a step, a series is noise that partly carries over from run to run, plus a level or a slope that walks at
random. How much it carries over and how fast it walks are unknown, so the likelihood is averaged over a grid of both,
which the rest of the series helps to weight. A cosine transform makes such noise nearly independent, and each
likelihood a plain sum.
"""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from warehouse.analysis.levels import SPIKE_DISTANCE, Values

# The prior: one point in 150 starts a step, whose size in deviations of the noise is of one of these orders.
STEP_RATE = 1 / 150
STEP_SIZES = np.array([4.0, 16.0, 100.0])
CARRY_OVERS = np.array([0.0, 0.3, 0.6])
# How fast the level walks, and how fast its slope does, in deviations a point. Each speed is believed DRIFT_RARITY
# times rarer than the one before, and the slowest trend that much rarer than the slowest drift.
DRIFT_SPEEDS = np.array([0.02, 0.05, 0.12, 0.3, 0.8])
TREND_SPEEDS = np.array([0.001, 0.005, 0.025])
DRIFT_RARITY = 6.0
# How many points on each side of a cut are weighed, and how far from the cut the step may lie.
SIDE = 60
REACH = 3
# Each side's noise is drawn towards that of both, as if by this many further points.
POOLED_POINTS = 6


@dataclass(frozen=True)
class _Level:
    """The values between two cuts, less their spikes. `fits` holds their log-likelihood under each kind of noise."""

    values: Values
    fits: Values


def step_rate(count: int) -> float:
    """The prior chance of a step at one of `count` points. Even a short history is expected to hold half a step."""
    return max(STEP_RATE, 0.5 / count)


def step_odds(values: Values, cuts: list[int], least_spread: float) -> dict[int, float]:
    """The log odds of a step at each cut that is likelier one than not. The others are dropped, weakest first."""

    @cache
    def level(start: int, end: int) -> _Level:
        return _level(values[start:end], least_spread)

    @cache
    def fits(start: int, cut: int, end: int) -> Values:
        left, right = level(start, cut).values[-SIDE:], level(cut, end).values[:SIDE]
        return _fits_around(left, right, least_spread) - _fits(left, least_spread) - _fits(right, least_spread)

    rarities = np.append(np.arange(len(DRIFT_SPEEDS)), 1 + np.arange(len(TREND_SPEEDS)))
    prior = np.tile(-np.log(DRIFT_RARITY) * rarities, len(CARRY_OVERS))
    edges = [0, *cuts, len(values)]
    while len(edges) > 2:
        weights = prior + sum(level(start, end).fits for start, end in pairwise(edges))
        around = np.array([fits(*three) for three in zip(edges, edges[1:], edges[2:], strict=False)])
        without, with_step = np.logaddexp.reduce(around + weights, axis=2).T
        odds = with_step - without + np.log(step_rate(len(values)))
        if odds.min() > 0:
            return dict(zip(edges[1:-1], map(float, odds), strict=True))
        del edges[1 + odds.argmin()]
    return {}


def _level(values: Values, least_spread: float) -> _Level:
    """Spikes are told by this level's own noise, measured far enough out to take in a frequent second mode."""
    middle = np.median(values)
    distances = np.abs(values - middle)
    # Four fifths of a normal distribution lie within 1.28 standard deviations.
    spread = max(np.sort(distances)[4 * len(values) // 5] / 1.28, least_spread)
    calm = np.where(distances > SPIKE_DISTANCE * spread, middle, values)
    pieces = np.array_split(calm, -(-len(values) // (2 * SIDE)))
    return _Level(calm, np.sum([_fits(piece, least_spread) for piece in pieces], axis=0))


def _fits(values: Values, least_spread: float) -> Values:
    """The log-likelihood of values without a step, under each kind of noise."""
    cosines, precisions = _spectra(len(values))
    squares = precisions @ (cosines @ values) ** 2 + len(values) * least_spread**2
    fits: Values = (np.log(precisions).sum(axis=1) - len(cosines) * np.log(squares)) / 2
    return fits


def _fits_around(left: Values, right: Values, least_spread: float) -> Values:
    """The log-likelihood of the points around a cut under each kind of noise: a row without a step, and one with."""
    rise = right.mean() - left.mean()
    left, right = left - left.mean(), right - right.mean()
    counts, squares = np.array([len(left), len(right)]), np.array([left @ left, right @ right])
    count = len(left) + len(right)
    pooled = squares.sum() / max(count - 2, 1) + least_spread**2
    variances = (squares + POOLED_POINTS * pooled) / (counts - 1 + POOLED_POINTS)
    # Each side is scaled by its own noise, and the step as in Welch's test.
    size = rise / np.sqrt(np.average(variances, weights=1 / counts))
    scaled = np.concatenate([left / np.sqrt(variances[0]), right / np.sqrt(variances[1]) + size])

    cosines, precisions = _spectra(count)
    waves = cosines @ scaled
    places = np.arange(max(1, len(left) - REACH), min(count, len(left) + REACH + 1))
    steps = cosines @ (np.arange(count)[:, None] >= places)
    unexplained = (precisions @ waves**2 + 1)[:, None]
    matches, norms = (precisions * waves) @ steps, precisions @ steps**2
    priors = STEP_SIZES[:, None, None] ** 2
    left_over = np.maximum(unexplained - matches**2 / (norms + 1 / priors), 1)
    with_step = -(np.log1p(priors * norms) + count * np.log(left_over)) / 2 - np.log(len(STEP_SIZES))
    fits = [-count * np.log(unexplained[:, 0]) / 2, np.logaddexp.reduce(np.logaddexp.reduce(with_step), axis=1)]
    return np.array(fits + np.log(precisions).sum(axis=1) / 2)


@cache
def _spectra(count: int) -> tuple[Values, Values]:
    """The cosine transform of `count` points less their mean, and each wave's precision under each kind of noise."""
    angles = np.pi * np.arange(1, count) / count
    cosines = np.sqrt(2 / count) * np.cos(np.outer(angles, np.arange(count) + 0.5))
    carried, walk = CARRY_OVERS[:, None, None], 1 / (2 - 2 * np.cos(angles))
    noise = (1 - carried**2) / (1 + carried**2 - 2 * carried * np.cos(angles))
    drift = np.vstack([np.outer(DRIFT_SPEEDS**2, walk), np.outer(TREND_SPEEDS**2, walk**2)])
    return cosines, 1 / (noise + drift).reshape(len(noise) * len(drift), count - 1)
