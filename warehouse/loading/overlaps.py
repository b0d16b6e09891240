"""A profiler exports one capture in several views, and a run may collect more than one. Each op must count once."""

import math
from collections import Counter
from collections.abc import Iterator

import polars as pl

from warehouse.readers.records import Diagnostic

# A summary in microseconds or milliseconds is rounded.
_ROUNDING = 1e-3


class Overlaps:
    """Finds ops that several sources of a run repeat. Give it each frame of ops with the name of its source."""

    def __init__(self) -> None:
        self._executions: dict[str, list[pl.Series]] = {}
        self._kernels: dict[str, tuple[int, float]] = {}
        self._summaries: list[tuple[str, pl.DataFrame]] = []
        self._repeated: Counter[tuple[str, str]] = Counter()
        self._outvoted: Counter[str] = Counter()

    def new_rows(self, ops: pl.DataFrame, source: str) -> pl.DataFrame:
        """The rows that no other source had. Summaries wait for `new_summaries`."""
        if "max_usec" in ops:
            self._summaries.append((source, ops))
            return ops.clear()
        # Rows that their reader has numbered cannot be taken out.
        if "seq" in ops or not {"start_ns", "duration_ns", "category"} <= set(ops.columns):
            return ops
        kernels = ops["usec"].filter(ops["category"] == "kernel")
        calls, usec = self._kernels.get(source, (0, 0.0))
        self._kernels[source] = calls + len(kernels), usec + float(kernels.sum())

        # Not the device, which only some views name.
        keys = ops.select(pl.col("op").cast(pl.String), "start_ns", "duration_ns").hash_rows()
        is_timed = ops["start_ns"].is_not_null()
        self._executions.setdefault(source, []).append(keys.filter(is_timed))
        for other, known in self._executions.items():
            if other != source:
                is_repeat = keys.is_in(pl.concat(known).implode())
                # A few can coincide in the captures of two ranks.
                if is_repeat.sum() * 2 > is_timed.sum():
                    self._repeated[source, other] += int(is_repeat.sum())
                    ops, keys, is_timed = ops.filter(~is_repeat), keys.filter(~is_repeat), is_timed.filter(~is_repeat)
        return ops

    def new_summaries(self, listed: list[str]) -> Iterator[pl.DataFrame]:
        """The rows of summaries that add to the ops named in `listed`, whose single calls are known."""
        for index, (source, summary) in enumerate(self._summaries):
            figures = summary["op", "calls", "usec"]
            twins = [name for name, other in self._summaries[:index] if figures.equals(other["op", "calls", "usec"])]
            if twins:
                self._repeated[source, twins[0]] += len(summary)
            elif not self._adds_up_a_trace(summary):
                is_listed = summary["op"].cast(pl.String).is_in(listed)
                self._outvoted[source] += int(is_listed.sum())
                yield summary.filter(~is_listed)

    def diagnostics(self) -> Iterator[tuple[str, Diagnostic]]:
        for (source, other), count in self._repeated.items():
            yield (
                source,
                Diagnostic(f"{count} of its ops are also in {other}, and count once; collect only one of them"),
            )
        for source, count in (+self._outvoted).items():
            cause = (
                f"this summary does not add up to the run's trace; for the {count} kernels in both, the trace counts"
            )
            yield source, Diagnostic(f"{cause}. Give each capture a run of its own")

    def _adds_up_a_trace(self, summary: pl.DataFrame) -> bool:
        """Names cannot tell, as a report may shorten or mangle them."""
        return any(
            calls == summary["calls"].sum() and math.isclose(usec, summary["usec"].sum(), rel_tol=_ROUNDING)
            for calls, usec in self._kernels.values()
        )
