"""Pairs a device's trace events into spans, and places them in the ops of their batch."""

import polars as pl

from warehouse.readers.formats.hexagon.batches import BACKWARD_SLACK, WRAP, is_event, kind, nearest, unwrapped
from warehouse.readers.formats.hexagon.shapes import Kind

COLUMNS = ("device", "thread", "event", "info", "start_cycles", "end_cycles", "batch_seq", "first_seq", "last_seq")

# A thread has at most four digits.
_THREADS = 10_000
_at = pl.col("at")
_batch_and_thread = pl.col("batch").cast(pl.Int64) * _THREADS + pl.col("thread")


def find_spans(batched: pl.DataFrame) -> pl.DataFrame:
    """The spans of whole batches. One that lacks its start or its stop has NULL there."""
    events = _timed_events(batched)
    spans = _paired(events)
    if len(losses := _losses(batched, events, spans)):
        spans = pl.concat([spans, losses], how="diagonal")
    # A count that lost digits lies before its start, or seconds after it.
    length = pl.col("end_cycles") - pl.col("start_cycles")
    is_garbled = ((length < 0) | (length > pl.col("batch_cycles") + BACKWARD_SLACK)).fill_null(False)
    spans = spans.with_columns(is_garbled=is_garbled, end_cycles=pl.when(~is_garbled).then("end_cycles"))
    ops = batched.select("seq", "batch", "start_cycles", "cycles", "kind").filter(kind == Kind.OP)
    return _placed(spans, ops).select(*COLUMNS, "line", "is_garbled")


def untraced_threads(batched: pl.DataFrame) -> pl.DataFrame:
    """One row a batch whose `evt-cnt` announces events for `threads` that have no trace line."""
    headers = batched["dtypes"].filter(batched["kind"] == Kind.BATCH_START)
    if not headers.cast(pl.String).str.starts_with("evt-cnt").any():
        return pl.DataFrame()
    traced = batched.select(_batch_and_thread.drop_nulls().rle().struct[1]).to_series()
    return (
        _announced(batched)
        .lazy()
        .with_columns(thread=pl.int_ranges(pl.col("counts").list.len()))
        .explode("counts", "thread")
        .filter(pl.col("counts") > 0, ~_batch_and_thread.is_in(traced.implode()))
        .group_by("line", maintain_order=True)
        .agg(threads=pl.col("thread").cast(pl.String).str.join(", "))
        .collect()
    )


def _announced(batched: pl.DataFrame) -> pl.DataFrame:
    """The batch lines that have `evt-cnt`, with its `counts` of records by thread."""
    counts = pl.col("dtypes").cast(pl.String).str.extract("^evt-cnt ([0-9, ]+)$").str.extract_all("[0-9]{1,9}")
    lines = batched.select("batch", "line", "kind", "dtypes").filter(kind == Kind.BATCH_START)
    return lines.select("batch", "line", counts=counts.cast(pl.List(pl.Int64))).drop_nulls("counts")


def _changes(*columns: str) -> pl.Expr:
    return pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in columns)


def _timed_events(batched: pl.DataFrame) -> pl.DataFrame:
    """Events by batch and thread, with their full count `at`. A trace-op line also has the `op_seq` of its op."""

    def last_op(column: str) -> pl.Expr:
        latest = pl.when(kind == Kind.OP).then(column).forward_fill()
        return pl.when(pl.when(kind == Kind.OP).then("batch").forward_fill() == pl.col("batch")).then(latest)

    is_op_event = kind == Kind.OP_EVENT
    batch_start = pl.col("start_cycles").first(ignore_nulls=True).over("batch")
    events = batched.select(
        *("device", "line", "batch", "batch_seq", "kind", "thread", "event", "info", "is_start", "start"),
        op_seq=pl.when(is_op_event).then(last_op("seq")),
        base=pl.when(is_op_event).then(last_op("start_cycles")).otherwise(batch_start),
        batch_cycles=pl.when(kind == Kind.BATCH_START).then("cycles").first().over("batch"),
    ).filter(is_event)
    events = _sorted_by(events, _batch_and_thread)
    raw, base = pl.col("start"), pl.coalesce("base", "start")
    # An excerpt may begin long after its batch did, so events can lie well before its first op.
    has_header = pl.col("batch_cycles").is_not_null()
    slack = pl.when(has_header).then(pl.lit(BACKWARD_SLACK, pl.Int64)).otherwise(pl.lit(WRAP // 2, pl.Int64))
    anchor = pl.when(_changes("batch", "thread", "op_seq")).then(base + nearest(raw - base, slack))
    return events.with_columns(at=unwrapped(raw, anchor)).drop("kind", "start", "base")


def _sorted_by(rows: pl.DataFrame, key: pl.Expr) -> pl.DataFrame:
    """Most logs are in this order already."""
    return rows if rows.select(key).to_series().is_sorted() else rows.sort(key, maintain_order=True)


def _paired(events: pl.DataFrame) -> pl.DataFrame:
    """Among events with the same key, each stop ends the oldest start that is still open."""
    new_key = _changes("batch", "op_seq", "thread", "event", "info")
    if (spans := _neighbours(events, new_key)) is not None:
        return spans
    ordered = events.sort("batch", "thread", pl.col("event").to_physical(), "info", maintain_order=True)
    if (spans := _neighbours(ordered, new_key)) is not None:
        return spans

    is_start, orphans = pl.col("is_start"), pl.col("orphans")
    started, stopped = (edge.cum_sum().over("key").cast(pl.Int64) for edge in (is_start, ~is_start))
    is_orphan = orphans > orphans.shift(fill_value=0).over("key")
    return (
        ordered.with_columns(key=new_key.cum_sum())
        # The stops so far that found nothing open.
        .with_columns(orphans=(stopped - started).cum_max().over("key").clip(0))
        .with_columns(turn=pl.when(is_start).then(started).when(is_orphan).then(-orphans).otherwise(stopped - orphans))
        .with_columns(start_cycles=pl.when(is_start).then(_at), end_cycles=pl.when(~is_start).then(_at))
        .group_by("key", "turn", maintain_order=True)
        .agg(pl.exclude("start_cycles", "end_cycles").first(), pl.col("start_cycles", "end_cycles").max())
    )


def _neighbours(events: pl.DataFrame, new_key: pl.Expr) -> pl.DataFrame | None:
    """The spans, if every start is directly followed by its stop."""
    is_start = pl.col("is_start")
    fits = pl.when(pl.int_range(pl.len()) % 2 == 0).then(is_start).otherwise(~is_start & ~new_key)
    if len(events) % 2 or not events.select(fits.all()).item():
        return None
    return events.with_columns(start_cycles=_at, end_cycles=_at.shift(-1)).filter(is_start)


def _losses(batched: pl.DataFrame, events: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """A row without an event for each thread whose records end early: what it did after its last one is unknown.

    A full buffer shows as a start without a stop, and a cut log as fewer records than `evt-cnt` announced.
    """
    thread = ["batch", "op_seq", "thread"]
    announced = _announced(batched).drop("line")
    unstopped = spans.filter(pl.col("end_cycles").is_null()).select(thread).unique().with_columns(is_unstopped=True)
    stretches = events.select(_changes(*thread).cum_sum().rle().struct[0]).to_series()
    return (
        events[stretches.cum_sum() - 1]
        .with_columns(found=stretches)
        .join(announced, "batch", "left")
        .join(unstopped, thread, "left", nulls_equal=True)
        .filter(pl.col("is_unstopped") | (pl.col("found") < pl.col("counts").list.get("thread", null_on_oob=True)))
        .select(*thread, "device", "batch_seq", "line", start_cycles=_at)
        .sort("line")
    )


def _placed(spans: pl.DataFrame, ops: pl.DataFrame) -> pl.DataFrame:
    """Adds the first and the last op that each span overlaps."""
    ops = ops.drop_nulls("start_cycles")
    if ops.is_empty():
        return spans.with_columns(first_seq="op_seq", last_seq="op_seq")

    def position(cycles: pl.Expr) -> pl.Expr:
        """Sorts by batch first, so that a span stays in its batch even if another has the same cycles."""
        return (pl.col("batch").cast(pl.Int128) * 2**64 + cycles).alias("position")

    ops = _sorted_by(ops, position(pl.col("start_cycles")))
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
