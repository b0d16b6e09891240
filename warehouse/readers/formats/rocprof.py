"""The CSV files of AMD's rocprof, rocprofv2 and rocprofv3: traces, their `stats`, and rocprofv3's folder."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.delimited import delimited_rows, has_header
from warehouse.readers.parsing.fields import Malformed, optional_count
from warehouse.readers.parsing.layers import layer_name, operator_name
from warehouse.readers.parsing.op_rows import Op, framed, kernel_category, launch_dims, left_out
from warehouse.readers.parsing.profile_csv import Cells, in_any_case
from warehouse.readers.parsing.timeline import CONTAINER, Site, Timeline
from warehouse.readers.records import Diagnostic, Facts, Reader, Record

_CUES = in_any_case("DurationNs", "AverageNs", "gpu-id", "BeginNs", "Start_Timestamp", "Dispatch_Id")
_STATS = {"name", "calls", "totaldurationns", "averagens", "percentage"}
_TRACE = {
    *("kernelname", "gpu-id", "queue-id", "beginns", "endns", "durationns"),
    *("kernel_name", "dispatch_id", "agent_id", "gpu_id", "correlation_id", "start_timestamp", "end_timestamp"),
}
_OTHER_TRACE = {"kind", "domain", "function", "direction"}
# Every `stats` file has the same columns, so only the name says what a row is.
_API_CALL = re.compile(r"(?:_*hip[A-Z]|hsa_|roctx[A-Z]|nccl[A-Z](?!\w*Kernel))\w*")
_COPY = re.compile(r"MEMORY_COPY_\w+|Copy(?:Host|Device)To(?:Host|Device)|async-copy")
_DOMAIN = re.compile(r"KERNEL_DISPATCH|MEMORY_(?:COPY|ALLOCATION)|SCRATCH_MEMORY|[A-Z_]+_API")
_TRACE_FILE = re.compile(r"(?:kernel|memory_copy|[a-z]+_api)_trace\.csv$")
_ROUNDED = re.compile(r"\d[eE]\+?\d")


def _is_header(header: Sequence[str]) -> bool:
    """Also one that lacks a column, so that it can be refused by that column's name."""
    names = set(header)
    of_trace = len(_TRACE & names)
    is_trace = of_trace > 3 or (of_trace > 1 and len(_OTHER_TRACE & names) + of_trace > 3)
    return is_trace or len(_STATS & names) > 3 or {"kernelname", "beginns", "endns"} <= names


def detect(source: Source) -> bool:
    return has_header(source, _is_header, _CUES)


def members(folder: Path) -> list[Path]:
    """The traces in rocprofv3's folder. Its counters and `stats` repeat them, so those serve only without any."""
    found = sorted(folder.rglob("*.csv"))
    for kernels, others in (
        ("kernel_trace", "_trace"),
        ("counter_collection", "_trace"),
        ("kernel_stats", "kernel_stats"),
    ):
        if any(path.stem.endswith(kernels) and detect(Source(path)) for path in found):
            return [path for path in found if path.stem.endswith((kernels, others))]
    return []


def read(source: Source) -> Iterator[Record]:
    yield Facts(device="rocm")
    capture = _Capture()
    if not source.is_folder:
        yield from capture.read(source, "")
    for path in members(source.path) if source.is_folder else ():
        member = path.relative_to(source.path).as_posix()
        file = Source(path, encoding=source.encoding)
        if not detect(file):
            yield Diagnostic("this trace has columns that the rocprof reader does not know; skipped", member=member)
        for fault in capture.read(file, _TRACE_FILE.sub("", member)):
            yield replace(fault, member=member)
    yield from capture.records()


class _Capture:
    def __init__(self) -> None:
        self._timeline = Timeline()
        self._summaries: list[Op] = []
        self._unread: Counter[str] = Counter()
        self._processes: dict[str, int] = {}
        self._dispatches: set[tuple[str, int, int]] = set()

    def read(self, file: Source, process: str) -> Iterator[Diagnostic]:
        """`process` is what the names of one process's files share. Each counts correlation ids on its own."""
        number = self._processes.setdefault(process, len(self._processes))
        for row in delimited_rows(file, _is_header):
            if isinstance(row, Diagnostic):
                yield row
                continue
            cells = Cells(row, file.name, "ns")
            try:
                if cells.has("totaldurationns", "averagens"):
                    self._add_summary(cells)
                else:
                    self._add_event(cells, number)
            except Malformed as fault:
                yield Diagnostic(f"{fault}; skipped", row.line)

    def records(self) -> Iterator[Record]:
        yield from left_out(self._unread, "rows")
        traced = {site.category for site in self._timeline.sites}
        if traced == {CONTAINER}:
            yield Diagnostic("these ranges hold no kernels; pass the folder that has the kernel and HIP traces too")
        yield from framed(op for op in self._summaries if op["category"] not in traced)
        yield from self._timeline.frames()

    def _add_summary(self, cells: Cells) -> None:
        for column in ("Name", "Calls", "TotalDurationNs"):
            cells.require(column)
        name, calls, longest = cells.text("name"), cells.count("calls"), cells.nanoseconds("maxns")
        if not name or not calls:
            raise Malformed("the row has no name or no calls")
        # A sum that was added in a spreadsheet.
        if name.lower() == "total":
            return
        if _DOMAIN.fullmatch(name):
            self._unread["totals of a whole domain"] += 1
            return
        is_call = _API_CALL.fullmatch(name)
        self._summaries.append(
            {
                "device": "cpu" if is_call else "rocm",
                "category": "runtime" if is_call else "transfer" if _COPY.fullmatch(name) else kernel_category(name),
                "op": name,
                "usec": float(cells.duration("totaldurationns") / 1000),
                "calls": calls,
                "max_usec": None if longest is None else float(longest / 1000),
                "details": cells.details(),
            }
        )

    def _add_event(self, cells: Cells, process: int) -> None:
        if not (site := _site(cells)):
            self._unread[cells.peek("kind") or "another trace"] += 1
            return
        start, duration = _interval(cells)
        # A file of counters has a row for each counter of a dispatch.
        if cells.has("counter_name"):
            if (dispatch := (cells.peek("dispatch_id"), process, start)) in self._dispatches:
                return
            self._dispatches.add(dispatch)
        nests = site.category in ("runtime", CONTAINER)
        thread = optional_count(cells.text("thread_id") if nests else cells.text("queue_id", "queue-id"))
        # A range is no launch, whatever id it has.
        launch = None if site.category == CONTAINER else optional_count(cells.text("correlation_id"))
        correlation = process << 48 | launch if launch and 0 < launch < 1 << 48 else None
        lane = self._timeline.lane(process, thread, nests=nests)
        self._timeline.add(self._timeline.site(site), lane, start, duration, correlation)


def _site(cells: Cells) -> Site | None:
    if cells.has("domain", "function"):
        cells.require("Domain")
        name = _name(cells, "Function")
        if cells.peek("domain").upper().startswith("MARKER"):
            return Site(CONTAINER, operator_name(name), layer=layer_name(name))
        return Site("runtime", name, "cpu")
    if cells.has("direction") or cells.peek("kind").upper() == "MEMORY_COPY":
        name = _name(cells, "Direction")
        end = "source" if name.upper().endswith("TO_HOST") else "destination"
        return Site("transfer", name, _device(cells.text(f"{end}_agent_id")))
    if cells.peek("kind").upper() not in ("", "KERNEL_DISPATCH"):
        return None
    name = (
        _name(cells, "KernelName", "Kernel_Name") if cells.has("gpu-id") else _name(cells, "Kernel_Name", "KernelName")
    )
    if cells.has("grid_size_x"):
        sizes = [[cells.count(f"{part}_size_{axis}") for axis in "xyz"] for part in ("grid", "workgroup")]
    else:
        sizes = [[cells.count("grid_size", "grd")], [cells.count("workgroup_size", "wgr")]]
    return Site(kernel_category(name), name, _device(cells.text("agent_id", "gpu_id", "gpu-id")), launch_dims(*sizes))


def _name(cells: Cells, *columns: str) -> str:
    cells.require(*columns)
    if not (name := cells.text(*map(str.lower, columns))):
        raise Malformed(f"{columns[0]} is empty")
    return name


def _device(agent: str | None) -> str:
    """Newer files write `Agent 2`."""
    index = optional_count((agent or "").rpartition(" ")[2])
    return "rocm" if index is None else f"rocm:{index}"


def _interval(cells: Cells) -> tuple[int, int]:
    """The start and the duration, in nanoseconds."""
    is_old = cells.has("gpu-id", "beginns", "endns")
    remedy = "Run rocprof with --stats or `--timestamp on`." if is_old else "Run rocprofv3 with --kernel-trace."
    moments = []
    for column in ("BeginNs", "EndNs") if is_old else ("Start_Timestamp", "End_Timestamp"):
        cells.require(column, remedy=remedy)
        if _ROUNDED.search(cells.peek(column.lower())):
            raise Malformed(f"{column} was rounded, as a spreadsheet does, so the duration is lost")
        moments.append(int(cells.duration(column.lower())))
    if moments[1] < moments[0]:
        raise Malformed("it ends before it starts")
    return moments[0], moments[1] - moments[0]


READER = Reader("rocprof", detect, read, members=members, cues=_CUES)
