"""Self times of events that nest within a thread."""

from array import array
from itertools import chain

import polars as pl

_ROWS_AT_ONCE = 100_000


def self_times(events: pl.DataFrame) -> pl.DataFrame:
    """`self_ns`, and the `caller_site` of the innermost op around each event (-1 for none).

    The events are sorted by `lane`, then `start`, then longest first. An event's parent is the innermost earlier one
    of its lane that wholly contains it.
    """
    own, callers = array("q"), array("q")
    # The open events, outermost first: row, end, and the site of the innermost op so far.
    stack: list[tuple[int, int, int]] = []
    current_lane = None
    slices = events.select("lane", "start", "duration", "site", "is_op").iter_slices(_ROWS_AT_ONCE)
    for row, (lane, start, duration, site, is_op) in enumerate(
        chain.from_iterable(map(pl.DataFrame.iter_rows, slices))
    ):
        if lane != current_lane:
            current_lane, stack = lane, []
        end = start + duration
        while stack and (stack[-1][1] < end or stack[-1][1] <= start):
            stack.pop()
        caller = -1
        if stack:
            parent, _, caller = stack[-1]
            own[parent] -= duration
        own.append(duration)
        callers.append(caller)
        stack.append((row, end, site if is_op else caller))
    times = pl.DataFrame({"self_ns": own, "caller_site": callers}, {"self_ns": pl.Int64, "caller_site": pl.Int64})
    # Children that overlap each other can add up to more than their parent.
    return times.with_columns(pl.col("self_ns").clip(0))
