"""Reads the witnesses: series that show how the machine behaved during the runs of the series being searched."""

from collections import defaultdict

import numpy as np

from warehouse.analysis.levels import Values
from warehouse.store.database import Database

MOST_WITNESSES = 16


class Witnesses:
    """Those of every place that has rows in the temporary table `points`."""

    def __init__(self, database: Database) -> None:
        self._logarithms: dict[int, dict[str, Values]] = defaultdict(dict)
        found = database.query("FROM witness_series('points', $1)", MOST_WITNESSES)
        for place, series_id, run_positions, logarithms in found.values:
            # The last NaN stands for every later run.
            by_position = np.full(max(run_positions) + 2, np.nan)
            by_position[run_positions] = logarithms
            self._logarithms[place][series_id] = by_position

    def of(self, series_id: str, place: int, run_positions: list[int]) -> Values:
        """A row for each witness but the series itself, with its logarithm in each of these runs, or NaN."""
        positions = np.array(run_positions)
        rows = [
            row.take(positions, mode="clip") for other, row in self._logarithms[place].items() if other != series_id
        ]
        return np.reshape(rows, (len(rows), len(positions)))
