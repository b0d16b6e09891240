"""Sorts a trace's events into host ops, ranges, runtime calls and the work of devices."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from warehouse.readers.formats.torch_trace import npu
from warehouse.readers.formats.torch_trace.events import Args, Event, value_of
from warehouse.readers.formats.torch_trace.spans import Spans
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.capped_diagnostics import CappedDiagnostics
from warehouse.readers.parsing.chrome_trace import (
    nanoseconds,
    thread_number,
    trace_events,
    untimed,
)
from warehouse.readers.parsing.layers import is_profiler_step, layer_name
from warehouse.readers.parsing.op_rows import kernel_category, left_out
from warehouse.readers.parsing.timeline import CONTAINER, Site, Timeline
from warehouse.readers.records import Diagnostic, Facts, Record

_KINDS = {
    **dict.fromkeys(("cpu_op", "operator"), "host"),
    "kernel": "kernel",
    **dict.fromkeys(("gpu_memcpy", "gpu_memset", "memcpy", "memset"), "transfer"),
    **{
        f"{maker}_{api}": "runtime" for maker in ("cuda", "xpu", "mtia", "privateuse1") for api in ("runtime", "driver")
    },
    **dict.fromkeys(("runtime", "enqueue", "dequeue"), "runtime"),
    "user_annotation": "range",
    "python_function": "frame",
}
# The autograd profiler names a process instead of a category.
_LEGACY_PROCESSES = {"CPU functions": "host", "CUDA functions": "kernel"}
_ON_GPU = ("kernel", "transfer")
# Drawn over other events, or the profiler's own.
_NO_WORK = ("gpu_user_annotation", "cuda_sync", "cuda_event", "trace", "overhead")
# Phases that begin a span whose end is another event. PyTorch writes none, but a tool that merges traces may.
_BEGINNINGS = ("B", "b")
_MODULE = "nn.Module: "
_COUNTER_RANGE = "cuda_profiler_range"
_SPANS_AT_ONCE = 50_000


class _Slot(NamedTuple):
    """Where the spans of one likeness go on the timeline, and what ties them to their launch."""

    site: int | None = None
    lane: int | None = None
    is_read: bool = True
    links_by_start: bool = False
    links_by_correlation: bool = False


_SLOT_COLUMNS = pl.Schema(zip(_Slot._fields, (pl.UInt32, pl.UInt32, pl.Boolean, pl.Boolean, pl.Boolean), strict=True))


class _ArrowEnd(NamedTuple):
    pid: object
    tid: object
    start: int | None


def read_trace(source: Source) -> Iterator[Record]:
    trace, diagnostics = _Trace(), CappedDiagnostics()
    for found in trace_events(source, Event):
        for fault in [found] if isinstance(found, Diagnostic) else trace.add(found):
            yield from diagnostics.one(fault)
    for fault in trace.flush():
        yield from diagnostics.one(fault)
    yield from diagnostics.remainder()
    yield from trace.records()


class _Trace:
    def __init__(self) -> None:
        self._timeline = Timeline()
        self._spans = Spans()
        self._lanes: dict[tuple[str, str, bool], int] = {}
        self._categories: set[str] = set()
        # By category and process.
        self._unread: Counter[tuple[str, str]] = Counter()
        self._processes: dict[str, dict[str, str]] = {"name": {}, "labels": {}}
        self._half_arrows: dict[str, _ArrowEnd] = {}
        self._arrows: list[tuple[_ArrowEnd, _ArrowEnd]] = []
        self._is_npu = False

    def add(self, events: list[Event]) -> Iterator[Diagnostic]:
        """Yields what is wrong with the events that it skips."""
        self._spans.add([event for event in events if event.ph == "X"])
        for event in events:
            if event.ph != "X":
                self._note(event)
        if len(self._spans) >= _SPANS_AT_ONCE:
            yield from self.flush()

    def flush(self) -> Iterator[Diagnostic]:
        """Puts the spans and arrows that wait on the timeline."""
        spans, examples, self._spans = self._spans.frame(), self._spans.examples, Spans()
        spans = spans.with_columns(is_timed=pl.col("start").is_not_null() & pl.col("duration").is_not_null())
        counts = spans.group_by("likeness").agg(pl.len(), pl.col("is_timed").any()).sort("likeness")
        slots = [self._slot_of(examples[likeness], count, is_timed) for likeness, count, is_timed in counts.rows()]
        spans = spans.hstack(pl.DataFrame(slots, _SLOT_COLUMNS, orient="row")[spans["likeness"]])
        is_kept = pl.col("is_timed") & pl.col("site").is_not_null()
        for likeness in spans.filter("is_read", ~is_kept)["likeness"]:
            yield untimed(examples[likeness].name)
        link = pl.when("links_by_start").then("start").when("links_by_correlation").then("correlation")
        self._timeline.extend(spans.filter(is_kept).select("site", "lane", "start", "duration", correlation=link))
        for launch, task in self._arrows:
            self._link(launch, task)
        self._arrows = []

    def _slot_of(self, span: Event, count: int, is_timed: bool) -> _Slot:
        """Of `count` spans like this one. `is_timed` says that any of them is."""
        pid, category, name = str(span.pid), str(span.cat).lower(), span.name
        kind = _LEGACY_PROCESSES.get(pid) or _KINDS.get(category)
        of_npu = None if kind or category else npu.site_of(str(name), span.args, pid)
        if of_npu and is_timed and name:
            nests, self._is_npu = of_npu.device == "cpu", True
            return _Slot(self._timeline.site(of_npu), self._lane(span, nests), links_by_start=not nests)
        if kind and is_timed and name:
            self._categories.add(category)
            lane = self._lane(span, kind not in _ON_GPU or pid in _LEGACY_PROCESSES)
            return _Slot(self._timeline.site(_site_of(kind, str(name), span.args)), lane, links_by_correlation=True)
        if not (kind or of_npu):
            self._unread[category, pid] += count
        return _Slot(is_read=bool(kind or of_npu))

    def records(self) -> Iterator[Record]:
        yield from self._left_out()
        # A kernel does not say what it ran on, but its launch does. PyTorch calls a ROCm device cuda too.
        makers = {category.partition("_")[0] for category in self._categories}
        gpu = next((maker for maker in ("cuda", "xpu", "mtia", "privateuse1") if maker in makers), "cuda")
        # Newer torch_npu writes PyTorch's own trace, with this label.
        if "Ascend NPU" in self._processes["labels"].values():
            gpu = "npu"
        if self._timeline.has("op", "kernel", "collective"):
            yield Facts(device="ascend" if self._is_npu or gpu == "npu" else gpu)

        def finished(site: Site) -> Site:
            if site.device and site.device.startswith("cuda:"):
                return site._replace(device=gpu + site.device.removeprefix("cuda"))
            return npu.finished(site, self._processes["labels"]) if self._is_npu else site

        yield from self._timeline.frames(finished)

    def _left_out(self) -> Iterator[Diagnostic]:
        kinds: Counter[str] = Counter()
        for (category, pid), count in self._unread.items():
            process = self._processes["name"].get(pid, pid)
            if category not in _NO_WORK and not (self._is_npu and process in npu.REPEATING_PROCESSES):
                kinds[category or f"process {process}"] += count
        if ranges := kinds.pop(_COUNTER_RANGE, 0):
            yield Diagnostic(
                f"kernels left out: {ranges}. The trace has them only as ranges of CUPTI's counters, whose times are "
                "not the kernels'; record it without `profiler_metrics`"
            )
        yield from left_out(kinds, "events")

    def _note(self, event: Event) -> None:
        """Takes what is needed from an event that is no whole span."""
        if event.ph == "M" and event.name in ("process_name", "process_labels"):
            field = event.name.removeprefix("process_")
            self._processes[field][str(event.pid)] = str(value_of(getattr(event.args, field)))
        elif event.ph in _BEGINNINGS:
            self._unread[f"{event.cat or 'spans'} as begin and end", ""] += 1
        elif event.cat == npu.FLOW:
            # An event holds on to all the text that it was read from.
            end = _ArrowEnd(event.pid, event.tid, nanoseconds(value_of(event.ts)))
            if other := self._half_arrows.pop(str(event.id), None):
                self._arrows.append((end, other) if event.ph == "s" else (other, end))
            else:
                self._half_arrows[str(event.id)] = end

    def _link(self, launch: _ArrowEnd, task: _ArrowEnd) -> None:
        """Marks the moment of a launch. The task is known by its start."""
        if launch.start is not None:
            lane = self._lane(launch, True)
            self._timeline.add(self._timeline.site(Site(CONTAINER)), lane, launch.start, 0, task.start)

    def _lane(self, event: Event | _ArrowEnd, nests: bool) -> int:
        key = str(event.pid), str(event.tid), nests
        if key not in self._lanes:
            thread = thread_number(key[1])
            self._lanes[key] = self._timeline.lane(key, len(self._lanes) if thread is None else thread, nests=nests)
        return self._lanes[key]


def _site_of(kind: str, name: str, args: Args) -> Site:
    if kind == "frame" and not name.startswith(_MODULE):
        return Site(CONTAINER)
    # Old traces file the step as an operator.
    if kind in ("frame", "range") or is_profiler_step(name):
        return Site(CONTAINER, layer=layer_name(name.removeprefix(_MODULE)))
    if kind in _ON_GPU:
        grid, block = value_of(args.grid), value_of(args.block)
        launch = f"grid {_sizes(grid)} block {_sizes(block)}" if grid and block else None
        device = f"cuda:{value_of(args.device) if args.device else 0}"
        return Site(kernel_category(name) if kind == "kernel" else kind, name, device, launch)
    described = args.dims or args.old_dims, args.types, args.strides
    return Site(kind, name, "cpu", *map(_arguments, map(value_of, described)))


def _arguments(values: Any) -> str | None:
    listed = npu.arguments(values) if isinstance(values, str) else values
    return " x ".join(map(_sizes, listed)) or None if isinstance(listed, list) else None


def _sizes(value: Any) -> str:
    """A tensor as 32:128, a list of tensors as (2:3, 4:5), and what has no shape or no type as ()."""
    if not isinstance(value, list):
        return str(value) or "()"
    if value and not isinstance(value[0], list):
        return ":".join(str(size).removesuffix(".0") for size in value)
    return f"({', '.join(map(_sizes, value))})"
