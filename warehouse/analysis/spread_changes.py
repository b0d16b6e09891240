"""Weighs a cut against a change of spread: the mean moved only because more runs, or fewer, were disturbed.

A disturbance pushes runs one way, so the undisturbed ones form a sharp edge of the distribution. A step moves that edge
as far as the mean. A machine that spends more of its time in a slow mode leaves the edge where it was.
"""

import numpy as np

from warehouse.analysis.levels import Values

# The edge is the quantile with this share of the values beyond it.
EDGE = 0.1
# Beyond its standard error, the edge may miss its expected place by this share of the step.
TOLERANCE = 0.15
# The prior: how many changes of spread there are to a step, and the share of steps that change the spread too.
SPREAD_CHANGES = 0.3
MIXED_STEPS = 0.1


def spread_odds(before: Values, after: Values, rise: float) -> float:
    """The odds of a change of spread against a step of `rise` between the measured values of two levels."""
    if not rise:
        return np.inf
    (old, old_errors), (new, new_errors) = _edges(before), _edges(after)
    errors = np.hypot(old_errors, new_errors)
    sharper = errors.argmin()
    moved = (new - old)[sharper] / rise
    width = np.hypot(errors[sharper] / rise, TOLERANCE)
    # A step that changes the spread too leaves the edge anywhere, give or take the step's own size.
    as_step = (1 - MIXED_STEPS) * _density(moved - 1, width) + MIXED_STEPS * _density(moved - 1, np.hypot(width, 1))
    return float(SPREAD_CHANGES * _density(moved, width) / max(as_step, 1e-300))


def _edges(values: Values) -> tuple[Values, Values]:
    """The lower and the upper edge, and their standard errors, from the quantiles a standard error to each side."""
    reach = np.sqrt(EDGE * (1 - EDGE) / len(values))
    ranks = np.add.outer([-reach, 0, reach], [EDGE, 1 - EDGE]) * len(values) - 0.5
    below, edges, above = np.interp(ranks, np.arange(len(values)), np.sort(values))
    return edges, (above - below) / 2


def _density(distance: float, width: float) -> float:
    return float(np.exp(-((distance / width) ** 2) / 2) / width)
