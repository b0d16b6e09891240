"""What torch_npu's trace_view.json adds to a trace: the events of Ascend's profiler, which have no category."""

import re
from collections.abc import Mapping

from warehouse.readers.formats.torch_trace.events import Args, value_of
from warehouse.readers.parsing.layers import layer_name
from warehouse.readers.parsing.op_rows import ascend_op
from warehouse.readers.parsing.timeline import CONTAINER, Site

# The arrows from an op to the task that it launched.
FLOW = "async_npu"
# These processes draw the tasks again: by whether they overlap, by collective, and by step.
REPEATING_PROCESSES = ("Overlap Analysis", "HCCL", "Communication", "Step Trace")

_COPY = re.compile(r"DMA|MEMCPY", re.IGNORECASE)
# Tasks that order streams and ranks. A wait lasts as long as what it waits for, so it is no op.
_CONTROL = re.compile(r"EVENT|NOTIFY|WRITE.VALUE|PLACE.HOLDER|PROFILING|LABEL|STREAM|MODEL|FFTS_PLUS", re.IGNORECASE)
_RANGE_MARK = re.compile(r"[.#/ ]")
_DEVICE_LABEL = re.compile(r"NPU ?(\d+)")


def site_of(name: str, args: Args, pid: str) -> Site | None:
    """A task, a collective or a call of CANN. Until `finished`, an NPU is known by its process."""
    if args.task_type:
        engine = str(value_of(args.task_type))
        category = "copy" if _COPY.search(engine) else "runtime" if _CONTROL.match(engine) else "op"
        return Site(category, ascend_op(name), f"npu:{pid}", kernel=engine)
    if "@" in name or args.thread_id:
        return Site("runtime", name, "cpu")
    return Site("collective", ascend_op(name), f"npu:{pid}", kernel="HCCL") if name.startswith("hcom_") else None


def finished(site: Site, labels: Mapping[str, str]) -> Site:
    """Numbers the NPU by its process's label, and finds the ranges, which torch_npu files as operators.

    Operators have `::` or are one word, so a range is known only by a mark such as the dot in `layers.2`.
    """
    if site.device and site.device.startswith("npu:"):
        index = _DEVICE_LABEL.fullmatch(labels.get(site.device.removeprefix("npu:"), ""))
        return site._replace(device=f"npu:{index[1] if index else 0}")
    if site.category == "host" and site.op and "::" not in site.op and _RANGE_MARK.search(site.op):
        return Site(CONTAINER, layer=layer_name(site.op))
    return site


def arguments(written: str) -> list[str]:
    """The sizes or types of an op's arguments, from `32,8;\\r\\n8`."""
    return [argument.strip().replace(",", ":") for argument in written.split(";")] if written else []
