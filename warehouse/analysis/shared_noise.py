"""Tells whether a step is shared with the benchmarks that share the series' noise.

Benchmarks on one machine move together from run to run. If they also move together at a step, and in the same
proportion, then the step looks like the machine's doing. A witness is another series, measured in the same runs.
"""

import numpy as np

from warehouse.analysis.levels import Values

FEWEST_WITNESSES = 3
FEWEST_RUNS = 20
# A witness shares the noise if its moves from run to run correlate this much with those of the series.
LEAST_CORRELATION = 0.3
# A witness shares the step if it moves at least this share as far, each measured in its own noise.
LEAST_SHARE = 0.5


def is_shared(values: Values, witnesses: Values, cut: int) -> bool:
    """Whether half the witnesses share both the noise and the step. Each is a row, with NaN where it was not run."""
    if len(witnesses) < FEWEST_WITNESSES:
        return False
    # Runs of only a few benchmarks are left out, and then the witnesses that still have gaps.
    is_full = np.isfinite(witnesses).mean(axis=0) > 0.5
    series = np.vstack([values, witnesses])[:, is_full]
    series, cut = series[np.isfinite(series).all(axis=1)], int(is_full[:cut].sum())
    if series.shape[1] < FEWEST_RUNS or not 0 < cut < series.shape[1]:
        return False
    # Neither the step itself nor a few spikes may pass for shared noise.
    moves = np.delete(np.diff(series), cut - 1, axis=1)
    limits = np.quantile(np.abs(moves), 0.95, axis=1, keepdims=True)
    moves = np.clip(moves, -limits, limits)
    sizes = np.maximum(np.linalg.norm(moves, axis=1), 1e-12)
    correlations = moves[1:] @ moves[0] / (sizes[1:] * sizes[0])
    rises = (series[:, cut:].mean(axis=1) - series[:, :cut].mean(axis=1)) / sizes
    # The sign of the correlation lets a rate fall where a time rises.
    follows = np.sign(correlations * rises[0]) * rises[1:] >= LEAST_SHARE * abs(rises[0])
    sharing = np.count_nonzero(follows & (np.abs(correlations) >= LEAST_CORRELATION))
    return bool(sharing >= max(FEWEST_WITNESSES, len(correlations) / 2))
