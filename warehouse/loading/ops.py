"""Streams a run's op profile into a landing."""

import polars as pl

from warehouse.readers.records import Frame
from warehouse.store.landing import Landing


class OpStream:
    """Numbers ops across all of a run's sources, and counts those that are not batches."""

    def __init__(self, landing: Landing, run_id: str) -> None:
        self.op_count = 0
        self._landing = landing
        self._run_id = run_id
        self._next_seq = 0

    def add(self, frame: Frame) -> None:
        rows = frame.rows.with_columns(run_id=pl.lit(self._run_id))
        if frame.table == "ops":
            rows = rows.with_columns(seq=pl.int_range(pl.len()) + self._next_seq)
            self._next_seq += len(rows)
            self.op_count += len(rows) - int(rows["is_batch"].sum())
        self._landing.add(frame.table, rows.to_arrow())

    def finish(self) -> None:
        """Called once, after the last frame."""
