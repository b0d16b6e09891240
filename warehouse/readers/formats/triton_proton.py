"""The `.hatchet` file of Proton, Triton's profiler: a tree of scopes, whose leaves are kernels with their totals."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.embedded_json import json_objects
from warehouse.readers.parsing.fields import (
    Malformed,
    mapping,
    name,
    number,
    optional_count,
    optional_number,
    per_second,
    scalars,
)
from warehouse.readers.parsing.layers import layer_path
from warehouse.readers.parsing.op_rows import Op, framed, kernel_category, left_out
from warehouse.readers.records import Diagnostic, Facts, Frame, Reader, Record

_TIME = re.compile(r"time \((\w+)\)")
_OTHER_TIME = re.compile(r"cpu_time|(?:normalized_)?cycles")
# The root, a marker in a CUDA graph, and the frames of context="python", whose lines move with every edit.
_NO_SCOPE = re.compile(r"ROOT|<captured_at>|.*:(?:\d+@.*|.*@\d+)")
_DEVICES = {"hip": "rocm"}


def detect(source: Source) -> bool:
    return all(key in source.head for key in ('"children"', '"frame"', '"metrics"'))


def read(source: Source) -> Iterator[Record]:
    unread: Counter[str] = Counter()
    for found in json_objects(source, ["children"]):
        if isinstance(found, Diagnostic):
            yield found
        elif "frame" in found.value:
            for record in framed(_ops(found.value, (), unread)):
                if isinstance(record, Frame):
                    yield Facts(device=record.rows["device"][0].partition(":")[0])
                yield record
    yield from left_out(unread, "scopes", "Only the times of kernels are read")


def _ops(node: Mapping[str, Any], scopes: tuple[str, ...], unread: Counter[str]) -> Iterator[Op | Diagnostic]:
    # Old versions write `Count`, `Time (ns)` and `DeviceId`.
    metrics = {key.lower().replace("device_", "device"): value for key, value in scalars(node.get("metrics")).items()}
    label = mapping(node.get("frame")).get("name")
    unread.update(key for key, value in metrics.items() if value and _OTHER_TIME.match(key))
    if any(optional_number(value) != 0 for key, value in metrics.items() if key == "count" or _TIME.fullmatch(key)):
        try:
            yield _kernel(name(label, "the name"), metrics, scopes)
        except Malformed as fault:
            yield Diagnostic(f"the kernel {str(label)[:100]!r}: {fault}; skipped")
    inner = scopes if not isinstance(label, str) or _NO_SCOPE.fullmatch(label) else (*scopes, label)
    for child in node.get("children") or ():
        yield from _ops(mapping(child), inner, unread)


def _kernel(kernel: str, metrics: dict[str, Any], scopes: tuple[str, ...]) -> Op:
    time = next(filter(None, map(_TIME.fullmatch, metrics)), None)
    if not time or not (units_a_second := per_second(time[1])):
        raise Malformed("it has no time in a known unit")
    usec, calls = number(metrics.pop(time[0]), "time") * 1e6 / units_a_second, optional_count(metrics.pop("count", 0))
    if not calls or calls < 0 or not 0 <= usec < 1e18:
        raise Malformed("its count or time is not valid")
    kind, index = str(metrics.pop("devicetype", "gpu")).lower(), optional_count(metrics.pop("deviceid", None))
    return {
        "device": _DEVICES.get(kind, kind) + ("" if index is None else f":{index}"),
        "category": kernel_category(kernel),
        "op": kernel,
        "layer_path": layer_path(scopes),
        "usec": usec,
        "calls": calls,
        "max_usec": None,
        "details": json.dumps(metrics),
    }


READER = Reader("triton-proton", detect, read, backend="triton", cues=['"frame"'])
