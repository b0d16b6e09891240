"""Finds the steps in one series: proposes cuts, then weighs each against what else could explain it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from warehouse.analysis.cuts import proposed
from warehouse.analysis.drift import SIDE, step_odds
from warehouse.analysis.levels import Levelled, Values, level_means
from warehouse.analysis.noise_sizes import noise_changes
from warehouse.analysis.shared_noise import is_shared
from warehouse.analysis.spread_changes import spread_odds
from warehouse.analysis.visits import mode_odds

SHORTEST_SERIES = 5
# Between two runs of one commit, a step must fit this much better than at a new commit.
SAME_COMMIT_COST = 6.0
# The prior: this share of real steps move most benchmarks just as their shared noise does.
SHARED_STEPS = 0.1


@dataclass(frozen=True)
class Step:
    """A change of level. `index` is that of the first value after it, and `confidence` the chance that it is real."""

    index: int
    before: float
    after: float
    confidence: float


def find_steps(
    series: Sequence[float] | Values, is_new_commit: Sequence[bool] | None = None, witnesses: Values | None = None
) -> list[Step]:
    """The steps that are likelier real than not, in order. `witnesses` holds the logarithms of other series, by row."""
    raw = np.asarray(series, dtype=float)
    if len(raw) < SHORTEST_SERIES or raw.min() == raw.max():
        return []
    is_positive = raw.min() > 0
    scale = np.abs(raw).max()
    # Relative to the largest value, so that the unit makes no difference.
    measured = np.log(raw) - np.log(scale) if is_positive else raw / scale
    handicaps = np.zeros(len(raw)) if is_new_commit is None else SAME_COMMIT_COST * np.logical_not(is_new_commit)
    rough = _proposed_by_stretch(measured, handicaps)
    doubts = _doubts(rough, measured, np.empty((0, len(raw))) if witnesses is None else witnesses)
    cuts = [cut for cut in doubts if doubts[cut] < 1]
    means = level_means(rough.values, cuts)
    levels = np.exp(means + np.log(scale)) if is_positive else means * scale
    # Rounding must not turn a level of zero into a tiny one, from which every change is huge.
    levels[np.abs(levels) < (0 if is_positive else scale * rough.least_spread)] = 0
    return [
        Step(cut, float(before), float(after), 1 / (1 + doubts[cut]))
        for cut, (before, after) in zip(cuts, pairwise(levels), strict=True)
    ]


def _doubts(rough: Levelled, measured: Values, witnesses: Values) -> dict[int, float]:
    """The odds against a step at each cut that stands out from noise and drift: the sum of those of its rivals."""
    odds = step_odds(rough.evidence, rough.cuts, rough.least_spread) if rough.cuts else {}
    if not odds:
        return {}
    cuts, doubts = list(odds), {}
    edges, rises = [0, *cuts, len(measured)], np.diff(level_means(rough.values, cuts))
    as_modes = mode_odds(rough.values, measured, cuts)
    for number, cut in enumerate(cuts):
        start, end = max(edges[number], cut - SIDE), min(edges[number + 2], cut + SIDE)
        as_spread = spread_odds(measured[start:cut], measured[cut:end], rises[number])
        doubts[cut] = float(np.exp(-odds[cut]) + as_modes[number] + as_spread)
        if is_shared(measured[start:end], witnesses[:, start:end], cut - start):
            doubts[cut] /= SHARED_STEPS
    return doubts


def _proposed_by_stretch(values: Values, handicaps: Values) -> Levelled:
    """The cuts within each stretch of like noise, and one wherever two stretches meet."""
    starts = [0, *noise_changes(values, handicaps)]
    parts = [proposed(values[start:end], handicaps[start:end]) for start, end in pairwise([*starts, len(values)])]
    return Levelled(
        np.concatenate([part.values for part in parts]),
        np.concatenate([part.evidence for part in parts]),
        [start + cut for start, part in zip(starts, parts, strict=True) for cut in [0, *part.cuts]][1:],
        min(part.least_spread for part in parts),
    )
