"""A profiler exports one capture in several views, and a run may collect more than one. Each op must count once."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from itertools import product
from operator import or_

import polars as pl

from warehouse.readers.records import Diagnostic

# A summary in microseconds or milliseconds is rounded.
_ROUNDING = 1e-3
_ON_HOST = ("host", "runtime")


class Overlaps:
    """Finds ops that several sources of a run repeat. Give it each frame of ops with the name of its source."""

    def __init__(self) -> None:
        self._executions: dict[tuple[str, bool], list[pl.Series]] = {}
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
        kernels = ops["usec"].filter(ops["category"].is_in(["kernel", "collective"]))
        calls, usec = self._kernels.get(source, (0, 0.0))
        self._kernels[source] = calls + len(kernels), usec + float(kernels.sum())

        # Host and device are judged apart, since most views have only the device.
        is_repeat = pl.repeat(False, len(ops), eager=True)
        for on_host in (True, False):
            places = ((ops["category"].is_in(_ON_HOST) == on_host) & ops["start_ns"].is_not_null()).arg_true()
            if len(places):
                is_repeat.scatter(places.filter(self._repeats(ops[places], source, on_host)), True)
        return ops.filter(~is_repeat)

    def _repeats(self, ops: pl.DataFrame, source: str, on_host: bool) -> pl.Series:
        """Which of the ops another source had. A device's op is known by its times, since each view names it anew."""
        identity = ops.select("start_ns", "duration_ns", op=pl.col("op").cast(pl.String) if on_host else pl.lit(""))
        keys = identity.hash_rows()
        self._executions.setdefault((source, on_host), []).append(keys)
        is_repeat = pl.repeat(False, len(ops), eager=True)
        for (other, side), parts in self._executions.items():
            if other == source or side != on_host:
                continue
            known = pl.concat(parts)
            found = keys.is_in(known.implode())
            if found.any() and not on_host:
                found = _within_a_nanosecond(identity, known)
            # A few can coincide in the captures of two ranks.
            if found.sum() * 2 > min(len(ops), len(known)):
                self._repeated[source, other] += int((found & ~is_repeat).sum())
                is_repeat |= found
        return is_repeat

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
        for (source, other), count in (+self._repeated).items():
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


def _within_a_nanosecond(identity: pl.DataFrame, known: pl.Series) -> pl.Series:
    """Ascend's trace rounds the times that its CSV cuts off."""
    shifted = (
        identity.with_columns(pl.col("start_ns") + early, pl.col("duration_ns") + short).hash_rows()
        for early, short in product((-1, 0, 1), repeat=2)
    )
    return reduce(or_, (keys.is_in(known.implode()) for keys in shifted))
