"""What Nsight Compute prints with `--csv`: a row a metric of a launch, or with `--page raw` a row a launch."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.delimited import Row, delimited_rows, has_header
from warehouse.readers.parsing.fields import Malformed, optional_count
from warehouse.readers.parsing.layers import layer_path, operator_name, without_ranges
from warehouse.readers.parsing.op_rows import Op, framed, kernel_category, launch_dims
from warehouse.readers.parsing.profile_csv import Cells, in_any_case
from warehouse.readers.records import Diagnostic, Facts, Reader, Record

_DURATION = "gpu__time_duration.sum"
_CUES = in_any_case("Kernel Name", "Metric Unit", _DURATION)
_METRIC_COLUMNS = {"section name", "metric name", "metric unit", "metric value"}
_LAUNCH_COLUMNS = ("id", "process id", "kernel name", "device", "block size", "grid size")
_REMEDY = f"Run ncu with `--metrics {_DURATION}`"
# "domain:name" and six more fields, for each NVTX range around the launch.
_NVTX_RANGE = re.compile(r'"[^":]*:([^"]*)(?::[^":]*){6}"')


@dataclass
class _Launch:
    """A launch or, with `--print-summary`, all launches of a kernel. `timed` is the row with its duration."""

    timed: Row | None = None
    unit: str = ""
    details: dict[str, str] = field(default_factory=dict)


def _is_header(header: Sequence[str]) -> bool:
    own = {*_METRIC_COLUMNS, "kernel name", "process name", "host name", _DURATION}
    return len(own.intersection(header)) > 2 or {"kernel name", _DURATION} <= set(header)


def detect(source: Source) -> bool:
    return has_header(source, _is_header, _CUES)


def read(source: Source) -> Iterator[Record]:
    yield Facts(device="cuda")
    yield from framed(_ops(source))


def _ops(source: Source) -> Iterator[Op | Diagnostic]:
    launches: list[_Launch] = []
    # The newest launch of each identity, with the metrics that it has had.
    known: dict[tuple[str | None, ...], tuple[_Launch, set[tuple[str, str]]]] = {}
    units: dict[str, str] = {}
    # Only the rows of a rule fill the last columns.
    for row in delimited_rows(source, _is_header, short_rows=True):
        if isinstance(row, Diagnostic):
            yield row
            continue
        cells, named = Cells(row, source.name, ""), row.by_lower_name
        try:
            cells.require("Kernel Name")
            if _METRIC_COLUMNS.isdisjoint(named):
                cells.require(_DURATION, remedy=f"{_REMEDY}.")
                if row.is_short:
                    raise Malformed("the row lacks a cell")
                if not named["kernel name"] and not named.get("id"):
                    units = named
                    continue
                details = {
                    name: f"{cell} {units.get(name, '')}".strip() for name, cell in named.items() if "__" in name
                }
                launches.append(_Launch(row, units.get(_DURATION, ""), details))
                continue
            for names in (["Metric Name"], ["Metric Unit"], ["Metric Value", "Average"]):
                cells.require(*names)
        except Malformed as fault:
            yield Diagnostic(f"{fault}; skipped", row.line)
            continue
        if not (metric := named["metric name"]):
            continue
        identity, place = tuple(map(named.get, _LAUNCH_COLUMNS)), (named.get("section name", ""), metric)
        if identity not in known or (place in known[identity][1] and metric.lower() in (_DURATION, "duration")):
            launches.append(_Launch())
            known[identity] = launches[-1], set()
        launch, seen = known[identity]
        seen.add(place)
        if metric.lower() in (_DURATION, "duration"):
            launch.timed, launch.unit = row, named["metric unit"]
        else:
            launch.details[metric] = f"{named.get('metric value', named.get('average'))} {named['metric unit']}".strip()

    for launch in launches:
        if launch.timed:
            try:
                yield _op(launch, launch.timed, source.name)
            except Malformed as fault:
                yield Diagnostic(f"{fault}; skipped", launch.timed.line)
    if untimed := sum(launch.timed is None for launch in launches):
        yield Diagnostic(f"launches left out, as they have no duration: {untimed}. {_REMEDY}")


def _op(launch: _Launch, row: Row, source: str) -> Op:
    named = row.by_lower_name
    if not launch.unit:
        raise Malformed("the duration has no unit")
    times = {"duration": named.get(_DURATION, named.get("metric value", named.get("average", "")))}
    times |= {"maximum": named.get("maximum", "")}
    figures = {f"{name} ({launch.unit})": cell for name, cell in times.items()}
    cells = Cells(
        replace(row, cells=figures | {name: named.get(name, "") for name in ("invocations", "stream")}), source, ""
    )
    prefix, name = without_ranges(named["kernel name"])
    if not name:
        raise Malformed("the kernel has no name")
    nvtx = next((cell for column, cell in named.items() if "push/pop_range" in column), "")
    ranges = _NVTX_RANGE.findall(nvtx) or [prefix]
    duration, device = cells.duration("duration"), optional_count(named.get("device"))
    op = {
        "device": "cuda" if device is None else f"cuda:{device}",
        "category": kernel_category(name),
        "op": name,
        "names": operator_name(ranges[-1]),
        "layer_path": layer_path(ranges),
        "dims": launch_dims(*(re.findall(r"\d+", named.get(f"{part} size", "")) for part in ("grid", "block"))),
        "details": json.dumps(launch.details),
    }
    if "average" not in named:
        return op | {"usec": float(duration / 1000), "duration_ns": round(duration), "thread": cells.count("stream")}
    Cells(row, source, "").require("Invocations")
    if not (calls := cells.count("invocations")):
        raise Malformed("the kernel has no invocations")
    longest = cells.nanoseconds("maximum")
    return op | {
        "usec": float(duration * calls / 1000),
        "calls": calls,
        "max_usec": float(longest / 1000) if longest else None,
    }


READER = Reader("ncu-csv", detect, read, backend="ncu", cues=_CUES)
