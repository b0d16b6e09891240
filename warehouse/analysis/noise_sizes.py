"""Finds where the noise of a series changes in size, so that each stretch is searched with noise of its own."""

import numpy as np

from warehouse.analysis.levels import Values

SHORTEST_STRETCH = 15
# The typical move between neighbours must change by this factor, and by this many standard errors.
LEAST_FACTOR = 2.0
LEAST_ERRORS = 5.0


def noise_changes(values: Values, handicaps: Values) -> list[int]:
    """The first index of each stretch but the first, by binary segmentation of the logarithms of the moves."""
    moves = np.abs(np.diff(values))
    if len(moves) < 2 * SHORTEST_STRETCH or not (typical := np.quantile(moves, 0.9, method="lower")):
        return []
    # The offset keeps a repeated value from counting as infinitely quiet.
    sizes = np.log(moves + typical / 50)
    changes, stretches = [], [(0, len(values))]
    while stretches:
        start, end = stretches.pop()
        if split := _split(sizes[start : end - 1]):
            change = start + _exact_place(values[start:end], handicaps[start:end], split, typical / 50)
            changes.append(change)
            stretches += [(start, change), (change, end)]
    return sorted(changes)


def _split(sizes: Values) -> int | None:
    count = len(sizes)
    places = np.arange(SHORTEST_STRETCH, count - SHORTEST_STRETCH + 1)
    if not len(places):
        return None
    weights = places * (count - places) / count
    differences = np.cumsum(sizes - sizes.mean())[places - 1] / weights
    gains = weights * differences**2
    best = gains.argmax()
    variance = sizes.var() - gains[best] / count
    is_clear = abs(differences[best]) >= np.log(LEAST_FACTOR) and gains[best] >= LEAST_ERRORS**2 * variance
    return int(places[best]) if is_clear else None


def _exact_place(values: Values, handicaps: Values, split: int, least_spread: float) -> int:
    """Moves place a change only roughly. Where the level changes with the noise, the values place it exactly."""
    reach = 2 * SHORTEST_STRETCH // 3
    near = values[split - reach : split + reach]
    costs = []
    for side in values[:split][-2 * reach :], values[split:][: 2 * reach]:
        level = np.median(side)
        spread = np.median(np.abs(side - level)) + least_spread
        # Cauchy's distribution forgives the points that lie on the wrong side of the rough place.
        costs.append(2 * np.log(spread + (near - level) ** 2 / spread))
    totals = np.cumsum(costs[0] - costs[1]) + handicaps[split - reach + 1 : split + reach + 1]
    return split - reach + 1 + int(totals.argmin())
