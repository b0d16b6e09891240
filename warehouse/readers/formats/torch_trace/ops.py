"""Turns a trace's events into ops.

Events are not in order, so self times need all of them. What they have in common is kept once, as a site, which
leaves a few numbers an event in memory.
"""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import polars as pl

from warehouse.decoding import storable
from warehouse.readers.formats.torch_trace.nesting import self_times
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.capped_diagnostics import CappedDiagnostics
from warehouse.readers.parsing.chrome_trace import trace_events
from warehouse.readers.parsing.fields import mapping
from warehouse.readers.records import Diagnostic, Facts, Frame, Record

ROWS_A_FRAME = 100_000

# Containers are no ops, but their time is not the self time of an op around them.
_CATEGORIES = {
    "cpu_op": "host",
    "operator": "host",
    "kernel": "kernel",
    "gpu_memcpy": "transfer",
    "gpu_memset": "transfer",
    "memcpy": "transfer",
    "memset": "transfer",
    "cuda_runtime": "runtime",
    "cuda_driver": "runtime",
    "xpu_runtime": "runtime",
    "runtime": "runtime",
    "user_annotation": "container",
    "python_function": "container",
}
# The autograd profiler names a process instead of a category.
_LEGACY_PROCESSES = {"CPU functions": "host", "CUDA functions": "kernel"}
_ON_GPU = ("kernel", "transfer")

_SITE = ("device", "category", "op", "dims", "dtypes", "strides")
_EVENT = {"site": pl.UInt32, "lane": pl.UInt32, "start": pl.Int64, "duration": pl.Int64, "correlation": pl.Int64}


def read_trace(source: Source) -> Iterator[Record]:
    trace, diagnostics = _Trace(), CappedDiagnostics()
    for found in trace_events(source):
        if isinstance(found, Diagnostic):
            yield from diagnostics.one(found)
        else:
            for fault in trace.add(found):
                yield from diagnostics.one(Diagnostic(fault))
    yield from diagnostics.remainder()
    if any(site[1] != "container" for site in trace.sites):
        if any(site[1] == "kernel" for site in trace.sites):
            yield Facts(device="cuda")
        yield from trace.frames()


class _Trace:
    def __init__(self) -> None:
        self.sites: dict[tuple[str | None, ...], int] = {}
        self._known_sites: dict[tuple[Any, ...], int] = {}
        self._lanes: dict[tuple[Any, Any, bool], int] = {}
        self._events: list[pl.DataFrame] = []

    def add(self, events: list[Any]) -> Iterator[str]:
        """Yields what is wrong with the events that it skips."""
        rows = []
        for event in events:
            if not isinstance(event, dict) or event.get("ph") != "X":
                continue
            pid, tid = str(event.get("pid")), str(event.get("tid"))
            is_legacy = pid in _LEGACY_PROCESSES
            category = _LEGACY_PROCESSES[pid] if is_legacy else _CATEGORIES.get(str(event.get("cat")).lower())
            if category is None:
                continue
            start, duration = _nanoseconds(event.get("ts")), _nanoseconds(event.get("dur"))
            if start is None or duration is None or duration < 0 or not event.get("name"):
                yield f"the event {str(event.get('name'))[:100]!r} lacks a name, a start or a duration; skipped"
                continue
            args = mapping(event.get("args"))
            nests = is_legacy or category not in _ON_GPU
            lane = self._lanes.setdefault((pid, tid, nests), len(self._lanes))
            correlation = args.get("correlation")
            is_usable = type(correlation) is int and 0 < correlation < 2**63
            rows.append((self._site(category, event, args), lane, start, duration, correlation if is_usable else None))
        self._events.append(pl.DataFrame(rows, _EVENT, orient="row"))

    def _site(self, category: str, event: dict[str, Any], args: Any) -> int:
        if category == "container":
            described: tuple[Any, ...] = ()
        elif category in _ON_GPU:
            described = event["name"], args.get("device", 0), args.get("grid"), args.get("block")
        else:
            dims = args.get("Input Dims", args.get("Input dims"))
            described = event["name"], dims, args.get("Input type"), args.get("Input Strides")
        key = category, repr(described)
        if key not in self._known_sites:
            self._known_sites[key] = self.sites.setdefault(_site_fields(category, *described), len(self.sites))
        return self._known_sites[key]

    def frames(self) -> Iterator[Frame]:
        sites = pl.DataFrame(list(self.sites), dict.fromkeys(_SITE, pl.String), orient="row").cast(pl.Categorical)
        threads = pl.Series([_thread(tid, lane) for (_, tid, _), lane in self._lanes.items()], dtype=pl.Int64)
        events = self._timed(sites)
        for part in events.iter_slices(ROWS_A_FRAME):
            described = sites[part["site"]].with_columns(
                names=sites["op"].gather(part["launcher_site"]),
                usec=part["self_ns"] / 1000,
                start_ns=part["start"],
                duration_ns=part["duration"],
                thread=threads.gather(part["lane"]),
            )
            yield Frame("ops", described)

    def _timed(self, sites: pl.DataFrame) -> pl.DataFrame:
        """The events that are stored, in order of time, with `self_ns` and the op that launched each GPU event."""
        events, self._events = pl.concat(self._events), []
        nests = pl.Series([nests for *_, nests in self._lanes]).gather(events["lane"])
        category = pl.lit(sites["category"]).gather(pl.col("site"))
        nested = events.filter(nests).sort(
            "lane", "start", "duration", descending=[False, False, True], maintain_order=True
        )
        on_gpu = events.filter(~nests)
        del events
        nested = nested.hstack(self_times(nested.with_columns(is_op=category == "host")))
        launches = (
            nested.filter(pl.col("correlation").is_not_null(), pl.col("caller_site") >= 0)
            .select("correlation", launcher_site=pl.col("caller_site").cast(pl.UInt32))
            .unique("correlation", keep="first")
        )
        on_gpu = on_gpu.join(launches, "correlation", "left", maintain_order="left").with_columns(self_ns="duration")
        stored = pl.concat([nested.filter(category != "container").drop("caller_site"), on_gpu], how="diagonal")
        return stored.drop("correlation").sort("start", maintain_order=True)


def _nanoseconds(microseconds: Any) -> int | None:
    try:
        exact = microseconds if type(microseconds) in (int, Decimal) else Decimal(str(microseconds))
        return round(exact * 1000) if abs(exact) < 4 * 10**15 else None
    except (ArithmeticError, ValueError):
        return None


def _thread(tid: str, lane: int) -> int:
    """Old traces write "stream 7", and some a word."""
    number = tid.removeprefix("stream ")
    return int(number) if number.isdecimal() and len(number) < 19 else lane


def _site_fields(category: str, name: Any = None, *details: Any) -> tuple[str | None, ...]:
    if category == "container":
        return None, category, None, None, None, None
    fields: tuple[str | None, ...]
    if category in _ON_GPU:
        device, grid, block = details
        launch = f"grid {_sizes(grid)} block {_sizes(block)}" if grid and block else None
        fields = f"cuda:{device}", category, str(name), launch, None, None
    else:
        dims, dtypes, strides = details
        fields = "cpu", category, str(name), _arguments(dims), _arguments(dtypes), _arguments(strides)
    return tuple(field and storable(field) for field in fields)


def _arguments(values: Any) -> str | None:
    return " x ".join(map(_sizes, values)) or None if isinstance(values, list) else None


def _sizes(value: Any) -> str:
    """A tensor as 32:128, a list of tensors as (2:3, 4:5), and what has no shape or no type as ()."""
    if not isinstance(value, list):
        return str(value) or "()"
    if value and not isinstance(value[0], list):
        return ":".join(str(size).removesuffix(".0") for size in value)
    return f"({', '.join(map(_sizes, value))})"
