"""Finds the steps in one series: proposes cuts, then weighs each against what else could explain it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from warehouse.analysis.cuts import proposed
from warehouse.analysis.drift import SIDE, step_odds
from warehouse.analysis.levels import Levelled, Values, level_means
from warehouse.analysis.noise_sizes import noise_changes
from warehouse.analysis.spread_changes import spread_odds
from warehouse.analysis.visits import mode_odds

SHORTEST_SERIES = 5
# Between two runs of one commit, a step must fit this much better than at a new commit.
SAME_COMMIT_COST = 6.0


@dataclass(frozen=True)
class Step:
    """A change of level. `index` is that of the first value after it, and `confidence` the chance that it is real."""

    index: int
    before: float
    after: float
    confidence: float


def find_steps(series: Sequence[float] | Values, is_new_commit: Sequence[bool] | None = None) -> list[Step]:
    """The steps that are likelier real than not, in order."""
    raw = np.asarray(series, dtype=float)
    if len(raw) < SHORTEST_SERIES or raw.min() == raw.max():
        return []
    is_positive = raw.min() > 0
    scale = np.abs(raw).max()
    # Relative to the largest value, so that the unit makes no difference.
    measured = np.log(raw) - np.log(scale) if is_positive else raw / scale
    handicaps = np.zeros(len(raw)) if is_new_commit is None else SAME_COMMIT_COST * np.logical_not(is_new_commit)
    rough = _proposed_by_stretch(measured, handicaps)
    if not rough.cuts:
        return []
    odds = step_odds(rough.evidence, rough.cuts, rough.least_spread)
    values, cuts = rough.values, list(odds)
    doubts = {cut: np.exp(-odds[cut]) for cut in cuts}
    for visit, as_mode in mode_odds(values, measured, cuts).items():
        for cut in {visit.start, visit.end} & set(cuts):
            doubts[cut] += np.exp(as_mode)
    sides = pairwise(np.split(measured, cuts))
    for cut, (before, after), rise in zip(cuts, sides, np.diff(level_means(values, cuts)), strict=True):
        doubts[cut] += spread_odds(before[-SIDE:], after[:SIDE], rise)
    cuts = [cut for cut in cuts if doubts[cut] < 1]
    means = level_means(values, cuts)
    levels = np.exp(means + np.log(scale)) if is_positive else means * scale
    # Rounding must not turn a level of zero into a tiny one, from which every change is huge.
    levels[np.abs(levels) < (0 if is_positive else scale * rough.least_spread)] = 0
    return [
        Step(cut, float(before), float(after), float(1 / (1 + doubts[cut])))
        for cut, (before, after) in zip(cuts, pairwise(levels), strict=True)
    ]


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
