"""Sorts a trace's events into host ops, ranges, runtime calls and the work of devices."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from warehouse.readers.formats.torch_trace import npu
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.capped_diagnostics import CappedDiagnostics
from warehouse.readers.parsing.chrome_trace import nanoseconds, thread_number, trace_events, untimed
from warehouse.readers.parsing.fields import mapping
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


def read_trace(source: Source) -> Iterator[Record]:
    trace, diagnostics = _Trace(), CappedDiagnostics()
    for found in trace_events(source):
        for fault in [found] if isinstance(found, Diagnostic) else trace.add(found):
            yield from diagnostics.one(fault)
    yield from diagnostics.remainder()
    yield from trace.records()


class _Trace:
    def __init__(self) -> None:
        self._timeline = Timeline()
        self._sites: dict[tuple[str, str], int] = {}
        self._lanes: dict[tuple[str, str, bool], int] = {}
        self._categories: set[str] = set()
        # By category and process.
        self._unread: Counter[tuple[str, str]] = Counter()
        self._processes: dict[str, dict[str, str]] = {"name": {}, "labels": {}}
        self._half_arrows: dict[str, dict[str, Any]] = {}
        self._is_npu = False

    def add(self, events: list[Any]) -> Iterator[Diagnostic]:
        """Yields what is wrong with the events that it skips."""
        for event in events:
            if not isinstance(event, dict):
                continue
            if event.get("ph") != "X":
                self._note(event)
                continue
            pid, category, name = str(event.get("pid")), str(event.get("cat", "")).lower(), event.get("name")
            args = mapping(event.get("args"))
            kind = _LEGACY_PROCESSES.get(pid) or _KINDS.get(category)
            of_npu = None if kind or category else npu.site_of(str(name), args, pid)
            if not (kind or of_npu):
                self._unread[category, pid] += 1
                continue
            start, duration = nanoseconds(event.get("ts")), nanoseconds(event.get("dur"))
            if start is None or duration is None or duration < 0 or not name:
                yield untimed(event)
            elif of_npu:
                nests, self._is_npu = of_npu.device == "cpu", True
                lane = self._lane(pid, event, nests)
                self._timeline.add(self._timeline.site(of_npu), lane, start, duration, None if nests else start)
            elif kind:
                self._categories.add(category)
                lane = self._lane(pid, event, kind not in _ON_GPU or pid in _LEGACY_PROCESSES)
                correlation = args.get("correlation")
                is_usable = type(correlation) is int and 0 < correlation < 2**63
                site = self._site(kind, str(name), args)
                self._timeline.add(site, lane, start, duration, correlation if is_usable else None)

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

    def _note(self, event: dict[str, Any]) -> None:
        """Takes what is needed from an event that is no whole span."""
        phase = event.get("ph")
        if phase == "M" and event.get("name") in ("process_name", "process_labels"):
            field = event["name"].removeprefix("process_")
            self._processes[field][str(event.get("pid"))] = str(mapping(event.get("args")).get(field))
        elif phase in _BEGINNINGS:
            self._unread[f"{event.get('cat', 'spans')} as begin and end", ""] += 1
        elif event.get("cat") == npu.FLOW:
            if other := self._half_arrows.pop(str(event.get("id")), None):
                self._link(*((event, other) if phase == "s" else (other, event)))
            else:
                self._half_arrows[str(event.get("id"))] = event

    def _link(self, launch: dict[str, Any], task: dict[str, Any]) -> None:
        """Marks the moment of a launch. The task is known by its start."""
        if (start := nanoseconds(launch.get("ts"))) is not None:
            lane = self._lane(str(launch.get("pid")), launch, True)
            self._timeline.add(self._timeline.site(Site(CONTAINER)), lane, start, 0, nanoseconds(task.get("ts")))

    def _lane(self, pid: str, event: dict[str, Any], nests: bool) -> int:
        key = pid, str(event.get("tid")), nests
        if key not in self._lanes:
            thread = thread_number(key[1])
            self._lanes[key] = self._timeline.lane(key, len(self._lanes) if thread is None else thread, nests=nests)
        return self._lanes[key]

    def _site(self, kind: str, name: str, args: Mapping[str, Any]) -> int:
        if kind == "frame":
            described: tuple[Any, ...] = (name if name.startswith(_MODULE) else "",)
        elif kind in _ON_GPU:
            described = name, args.get("device", 0), args.get("grid"), args.get("block")
        else:
            dims = args.get("Input Dims", args.get("Input dims"))
            described = name, dims, args.get("Input type"), args.get("Input Strides")
        key = kind, repr(described)
        if key not in self._sites:
            self._sites[key] = self._timeline.site(_new_site(kind, *described))
        return self._sites[key]


def _new_site(kind: str, name: str, *details: Any) -> Site:
    # Old traces file the step as an operator.
    if kind in ("frame", "range") or is_profiler_step(name):
        return Site(CONTAINER, layer=layer_name(name.removeprefix(_MODULE)))
    if kind in _ON_GPU:
        device, grid, block = details
        launch = f"grid {_sizes(grid)} block {_sizes(block)}" if grid and block else None
        return Site(kernel_category(name) if kind == "kernel" else kind, name, f"cuda:{device}", launch)
    return Site(kind, name, "cpu", *map(_arguments, details))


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
