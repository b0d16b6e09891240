"""Groups each device's records into batches, and turns their 32-bit counters into full ones."""

import polars as pl

from warehouse.readers.formats.hexagon.shapes import Kind

WRAP = 2**32
# Counters only go forward, but a record a few milliseconds out of order must not count as a whole wrap.
BACKWARD_SLACK = 2**24
# A log without batch lines is still read in bounded pieces.
MOST_HELD_OPS = 20_000

kind = pl.col("kind")
is_event = kind >= Kind.BATCH_EVENT


def nearest(difference: pl.Expr, slack: pl.Expr | int) -> pl.Expr:
    """The distance that a difference of two 32-bit counts stands for, if it goes back by at most `slack`."""
    # A remainder would take twenty times as long.
    return ((difference + slack) & (WRAP - 1)) - slack


def unwrapped(raw: pl.Expr, anchor: pl.Expr) -> pl.Expr:
    """Full counts, from the low 32 bits of each and the full count of some, among them the first."""
    known = raw.forward_fill()
    steps = nearest(known.diff(), BACKWARD_SLACK)
    distance = steps.fill_null(0).cum_sum()
    return pl.when(raw.is_not_null()).then(distance + (anchor - distance).forward_fill())


def in_batches(records: pl.DataFrame) -> pl.DataFrame:
    """One device's records, with `batch` counting from 1 and the ops' `start_cycles`.

    Records that an earlier chunk held back have their `start_cycles` already, and anchor the rest.
    """
    previous = kind.shift()
    has_header = (kind == Kind.BATCH_START).cum_max()
    opens = (
        previous.is_null()
        | (kind == Kind.BATCH_START)
        | (previous == Kind.BATCH_END)
        | (~has_header & (kind == Kind.OP) & (previous == Kind.BATCH_EVENT))
    )
    raw = pl.when(~is_event).then("start")
    is_first = raw.is_not_null() & (raw.is_not_null().cum_sum() == 1)
    anchor = pl.coalesce("start_cycles", pl.when((kind == Kind.BATCH_START) | is_first).then(raw))
    return records.with_columns(batch=opens.cum_sum(), start_cycles=unwrapped(raw, anchor))


def still_open(batched: pl.DataFrame) -> int:
    """The row from which a device's records may belong with those of the next chunk."""
    first = int(batched["batch"].search_sorted(batched["batch"][-1], "left"))
    ops = (batched["kind"][first:] == Kind.OP).arg_true()
    has_header = batched["kind"][first] == Kind.BATCH_START
    limit = max(MOST_HELD_OPS, (batched["announced_ops"][first] or 0) if has_header else 0)
    return first + (ops[-1] if len(ops) > limit else 0)


def census(batched: pl.DataFrame) -> pl.DataFrame:
    """One row a batch that has a batch line: how many ops it announced, and how many the log has."""
    is_batch_line = (kind == Kind.BATCH_START) | (kind == Kind.BATCH_END)
    found_ops = (kind == Kind.OP).sum().over("batch").cast(pl.Int64)
    return batched.select("line", "kind", "announced_ops", found_ops=found_ops).filter(is_batch_line)
