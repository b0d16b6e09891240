"""Pairs a device's trace events into spans, and places them in the ops of their batch."""

import polars as pl

from warehouse.readers.hexagon.batches import BACKWARD_SLACK, WRAP, is_event, kind, unwrapped
from warehouse.readers.hexagon.shapes import Kind

COLUMNS = ("device", "thread", "event", "info", "start_cycles", "end_cycles", "batch_seq", "first_seq", "last_seq")

_at = pl.col("at")


def find_spans(batched: pl.DataFrame) -> pl.DataFrame:
    """The spans of whole batches. One that lacks its start or its stop has NULL there."""
    events = _timed_events(batched)
    spans = _paired(events)
    spans = pl.concat([spans, _losses(batched, events, spans)], how="diagonal")
    return _placed(spans, batched.filter(kind == Kind.OP)).select(*COLUMNS, "line")


def _changes(*columns: str) -> pl.Expr:
    return pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in columns)


def _timed_events(batched: pl.DataFrame) -> pl.DataFrame:
    """Events by batch and thread, with their full count `at`. A trace-op line also has the `op_seq` of its op."""
    is_op_event = kind == Kind.OP_EVENT
    batch_start = pl.col("start_cycles").drop_nulls().first().over("batch")
    events = (
        batched.lazy()
        .with_columns(
            op_seq=pl.when(is_op_event).then(pl.when(kind == Kind.OP).then("seq").forward_fill()),
            base=pl.when(is_op_event).then(pl.col("start_cycles").forward_fill()).otherwise(batch_start),
            # An excerpt may begin long after its batch did, so events can lie well before its first op.
            slack=pl.when(kind.first().over("batch") == Kind.BATCH_START).then(BACKWARD_SLACK).otherwise(WRAP // 2),
        )
        .filter(is_event)
        .select("device", "line", "batch", "batch_seq", "op_seq", "thread", "event", "info", "is_start", "start", "base", "slack")
        .sort("batch", "thread", maintain_order=True)
    )  # fmt: skip
    raw, base, slack = pl.col("start"), pl.coalesce("base", "start"), pl.col("slack")
    anchor = pl.when(_changes("batch", "thread", "op_seq")).then(base + (raw - base + slack) % WRAP - slack)
    return events.with_columns(at=unwrapped(raw, anchor)).drop("start", "base", "slack").collect()


def _paired(events: pl.DataFrame) -> pl.DataFrame:
    """Among events with the same key, each stop ends the oldest start that is still open."""
    key = ("batch", "op_seq", "thread", "event", "info")
    is_start = pl.col("is_start")
    ordered = events.sort("batch", "thread", pl.col("event").to_physical(), "info", maintain_order=True)
    ordered = ordered.with_columns(key=_changes(*key).cum_sum())
    starts, stops = ordered.gather_every(2), ordered.gather_every(2, offset=1)
    if starts["is_start"].all() and not stops["is_start"].any() and starts["key"].equals(stops["key"]):
        return starts.rename({"at": "start_cycles"}).with_columns(end_cycles=stops["at"])

    started, stopped = is_start.cum_sum().over("key"), (~is_start).cum_sum().over("key")
    # The stops so far that found nothing open.
    orphans = (stopped.cast(pl.Int64) - started).cum_max().over("key").clip(0)
    is_orphan = pl.col("orphans") > pl.col("orphans").shift(fill_value=0).over("key")
    turn = (
        pl.when(is_start).then(started).when(is_orphan).then(-pl.col("orphans")).otherwise(stopped - pl.col("orphans"))
    )
    return (
        ordered.with_columns(orphans=orphans)
        .group_by("key", turn.alias("turn"), maintain_order=True)
        .agg(
            pl.exclude("at", "orphans").first(),
            start_cycles=_at.filter(is_start).first(),
            end_cycles=_at.filter(~is_start).first(),
        )
        .drop("turn")
    )


def _losses(batched: pl.DataFrame, events: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """A row without an event for each thread whose records end early: what it did after its last one is unknown.

    A full buffer shows as a start without a stop, and a cut log as fewer records than `evt-cnt` announced.
    """
    counts = pl.col("dtypes").cast(pl.String).str.extract("^evt-cnt ([0-9, ]+)$").str.extract_all("[0-9]{1,9}")
    announced = batched.filter(kind == Kind.BATCH_START).select("batch", counts=counts.cast(pl.List(pl.Int64)))
    thread = ["batch", "op_seq", "thread"]
    unstopped = spans.filter(pl.col("end_cycles").is_null()).select(*thread, is_unstopped=True).unique()
    return (
        events.lazy()
        .group_by(thread, maintain_order=True)
        .agg(pl.col("device", "batch_seq", "line").last(), start_cycles=_at.max(), found=pl.len())
        .join(announced.lazy(), "batch", "left", maintain_order="left")
        .join(unstopped.lazy(), thread, "left", nulls_equal=True, maintain_order="left")
        .filter(pl.col("is_unstopped") | (pl.col("found") < pl.col("counts").list.get("thread", null_on_oob=True)))
        .drop("found", "counts", "is_unstopped")
        .collect()
    )


def _placed(spans: pl.DataFrame, ops: pl.DataFrame) -> pl.DataFrame:
    """Adds the first and the last op that each span overlaps."""
    ops = ops.drop_nulls("start_cycles")
    if ops.is_empty():
        return spans.with_columns(first_seq="op_seq", last_seq="op_seq")

    def position(cycles: pl.Expr) -> pl.Expr:
        """Sorts by batch first, so that a span stays in its batch even if another has the same cycles."""
        return (pl.col("batch").cast(pl.Int128) * 2**64 + cycles).alias("position")

    ops = ops.select("seq", "batch", "start_cycles", "cycles").sort("batch", "start_cycles", maintain_order=True)
    op_starts = ops.select(position(pl.col("start_cycles"))).to_series()
    op_ends = ops.select(position(pl.col("start_cycles") + pl.col("cycles")).cum_max()).to_series()
    starts = spans.select(position(pl.col("start_cycles").fill_null(-(2**62)))).to_series()
    ends = spans.select(position(pl.col("end_cycles").fill_null(2**62))).to_series()
    first = op_ends.search_sorted(starts, "right").cast(pl.Int64)
    last = op_starts.search_sorted(ends, "left").cast(pl.Int64) - 1
    overlaps = pl.lit(first <= last)
    return spans.with_columns(
        first_seq=pl.coalesce("op_seq", pl.when(overlaps).then(ops["seq"].gather(first.clip(0, len(ops) - 1)))),
        last_seq=pl.coalesce("op_seq", pl.when(overlaps).then(ops["seq"].gather(last.clip(0)))),
    )
