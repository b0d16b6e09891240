"""ONNX Runtime's profile (`enable_profiling`): a Chrome trace with an event for each run of a node."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.fields import mapping, optional_count, optional_name
from warehouse.readers.parsing.layers import node_path
from warehouse.readers.parsing.op_rows import kernel_category, launch_dims, left_out
from warehouse.readers.parsing.timeline import Site, Timeline
from warehouse.readers.records import Diagnostic, Facts, Reader, Record

_NODE_SUFFIX = "_kernel_time"
_CUES = (f'{_NODE_SUFFIX}"', '"session_initialization"')
# ONNX Runtime records no more events than this.
MOST_EVENTS = 1_000_000
# On these, a node returns once its work is queued.
_GPU_PROVIDERS = ("CUDA", "ROCM", "Tensorrt", "NvTensorRT", "MIGraphX", "Dml", "WebGpu")


def detect(source: Source) -> bool:
    return '"ph"' in source.head and ('"Session"' in source.head or '"Node"' in source.head)


def read(source: Source) -> Iterator[Record]:
    # Listing the formats must not import Polars.
    from warehouse.readers.parsing.capped_diagnostics import CappedDiagnostics
    from warehouse.readers.parsing.chrome_trace import nanoseconds, thread_number, trace_events, untimed

    timeline, diagnostics, unread, count = Timeline(), CappedDiagnostics(), Counter[str](), 0
    for found in trace_events(source, dict[str, Any]):
        if isinstance(found, Diagnostic):
            yield from diagnostics.one(found)
            continue
        count += len(found)
        for event in found:
            kind, name, args = str(event.get("cat")), str(event.get("name") or ""), mapping(event.get("args"))
            # A session's events contain its nodes or load it, and fences are empty.
            if event.get("ph", "X") != "X" or kind == "Session" or name.endswith(("_fence_before", "_fence_after")):
                continue
            start, duration = nanoseconds(event.get("ts")), nanoseconds(event.get("dur"))
            if kind not in ("Node", "Kernel"):
                unread[kind] += 1
            elif start is None or duration is None or duration < 0 or not name:
                yield from diagnostics.one(untimed(event.get("name")))
            else:
                site = _node(name, args) if kind == "Node" else _kernel(name, args)
                thread = thread_number(event.get("tid") if kind == "Node" else args.get("stream"))
                # The nodes of a Loop's or an If's body nest within it.
                lane = timeline.lane(str(event.get("pid")), thread, nests=kind == "Node")
                timeline.add(timeline.site(site), lane, start, duration)
    yield from diagnostics.remainder()
    yield from left_out(unread, "events")
    yield from _doubts(timeline, count)
    if timeline.has("kernel"):
        yield Facts(device="cuda")
    yield from timeline.frames()


def _doubts(timeline: Timeline, event_count: int) -> Iterator[Diagnostic]:
    if not timeline.sites:
        yield Diagnostic("the profile has no node; run the session before `end_profiling`")
    if event_count >= MOST_EVENTS:
        yield Diagnostic(f"ONNX Runtime stops recording at {MOST_EVENTS:,} events, so the later runs are missing")
    queued = sorted({site.kernel for site in timeline.sites if site.kernel and site.kernel.startswith(_GPU_PROVIDERS)})
    if queued and not timeline.has("kernel"):
        yield Diagnostic(
            f"the profile has no GPU kernels, so the times of the nodes on {', '.join(queued)} may be only those of "
            "queueing their work. A build with --enable_cuda_profiling records the kernels, and so does Nsight Systems"
        )


def _node(name: str, args: Mapping[str, Any]) -> Site:
    node = name.removesuffix(_NODE_SUFFIX)
    sides = [_tensors(args.get(f"{side}_type_shape")) for side in ("input", "output")]
    dims, dtypes = (
        " -> ".join(" x ".join(tensor[part] for tensor in side) for side in sides).strip() if any(sides) else None
        for part in (0, 1)
    )
    provider = (optional_name(args.get("provider")) or "").removesuffix("ExecutionProvider") or None
    op = optional_name(args.get("op_name")) or node
    return Site("host", op, "cpu", dims, dtypes, kernel=provider, names=node, layer_path=node_path(node))


def _tensors(described: object) -> list[tuple[str, str]]:
    """The dims and type of each of `[{"float": [1, 8]}]`."""
    tensors = map(mapping, described if isinstance(described, list) else ())
    return [
        (":".join(map(str, sizes)) or "()", dtype)
        for tensor in tensors
        for dtype, sizes in tensor.items()
        if isinstance(sizes, list)
    ]


def _kernel(name: str, args: Mapping[str, Any]) -> Site:
    """ONNX Runtime has matched a GPU's kernel or copy to its node already."""
    is_copy = name.lower().startswith(("memcpy", "hipmemcpy", "hipmemset"))
    grid, block = ([optional_count(args.get(f"{part}_{axis}")) for axis in "xyz"] for part in ("grid", "block"))
    parent = optional_name(args.get("parent_name")) or ""
    return Site(
        "transfer" if is_copy else kernel_category(name),
        name,
        "cuda",
        None if is_copy else launch_dims(grid, block),
        names=optional_name(args.get("op_name")),
        layer_path=node_path(parent.removesuffix(_NODE_SUFFIX)) if parent.endswith(_NODE_SUFFIX) else None,
    )


READER = Reader("onnxruntime-profile", detect, read, backend="onnxruntime", cues=_CUES)
