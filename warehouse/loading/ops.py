"""Streams a run's op profile into a landing, and sums it up on the way."""

import polars as pl

from warehouse.loading.op_totals import merged_totals, totals_of
from warehouse.loading.overlaps import Overlaps
from warehouse.readers.records import Diagnostic, Frame
from warehouse.store.landing import Landing
from warehouse.store.tables.profiles import DICTIONARY_COLUMNS

ROW_GROUP_ROWS = 120_000
# Rows that a profile shows apart, and that the `ops` view marks as batches or leaves out.
_NOT_OPS = ("batch", "runtime", "transfer")
_SEQ_COLUMNS = ("seq", "batch_seq", "first_seq", "last_seq")


class OpStream:
    """Numbers ops across all of a run's sources, and counts those that are not batches.

    A reader that refers to ops by `seq` numbers them itself, from 0 and in the order in which it yields them.
    """

    def __init__(self, landing: Landing, run_id: str) -> None:
        self.op_count = 0
        self.span_count = 0
        self._landing = landing
        self._run_id = run_id
        self._next_seq = 0
        self._seq_shift = 0
        self._waiting: dict[str, list[pl.DataFrame]] = {"ops": [], "spans": []}
        self._overlaps = Overlaps()
        self._totals: pl.DataFrame | None = None

    def add(self, frame: Frame, source: str = "") -> None:
        self._append(frame.table, self._overlaps.new_rows(frame.rows, source))

    def _append(self, table: str, rows: pl.DataFrame) -> None:
        if rows.is_empty():
            return
        if table == "ops":
            rows = _with_defaults(rows)
            self._seq_shift = self._next_seq - rows["seq"][0]
            self._next_seq += len(rows)
        rows = rows.cast({name: pl.Categorical for name in DICTIONARY_COLUMNS[table] if name in rows})
        waiting = self._waiting[table]
        waiting.append(rows.with_columns(pl.col(name) + self._seq_shift for name in _SEQ_COLUMNS if name in rows))
        if sum(map(len, waiting)) >= ROW_GROUP_ROWS:
            self._flush(table)

    def finish(self) -> list[tuple[str, Diagnostic]]:
        """Called once, after the last frame. Gives the diagnostics about sources that overlap, each with its source."""
        self._flush("spans")
        self._flush("ops")
        listed = [] if self._totals is None else self._totals["op"].to_list()
        for summary in self._overlaps.new_summaries(listed):
            self._append("ops", summary)
        self._flush("ops")
        if self._totals is not None:
            self._landing.add(
                "op_totals", self._totals.drop("rows").with_columns(run_id=pl.lit(self._run_id)).to_arrow()
            )
            self.op_count = int(self._totals.filter(~pl.col("category").is_in(_NOT_OPS))["rows"].sum())
        return list(self._overlaps.diagnostics())

    def _flush(self, table: str) -> None:
        if not self._waiting[table]:
            return
        rows = pl.concat(self._waiting[table], how="diagonal_relaxed")
        self._waiting[table] = []
        # One chunk has one dictionary; Parquet gives up on a dictionary that changes within a row group.
        rows = rows.with_columns(run_id=pl.lit(self._run_id, pl.Categorical)).rechunk()
        if table == "ops":
            totals = totals_of(rows)
            self._totals = totals if self._totals is None else merged_totals(self._totals, totals)
        else:
            self.span_count += len(rows)
        self._landing.add(table, rows.to_arrow())


def _with_defaults(ops: pl.DataFrame) -> pl.DataFrame:
    """A reader needs to give only `op` and `usec`. It marks batches with `is_batch` or `category`."""
    is_batch = pl.col("is_batch") if "is_batch" in ops else pl.lit(False)
    defaults = {
        "seq": pl.int_range(pl.len()),
        "category": pl.when(is_batch).then(pl.lit("batch")).otherwise(pl.lit("op")),
        "calls": pl.lit(1, pl.Int64),
    }
    missing = {name: value for name, value in defaults.items() if name not in ops}
    return ops.with_columns(pl.col("usec").cast(pl.Float64), **missing).drop("is_batch", strict=False)
