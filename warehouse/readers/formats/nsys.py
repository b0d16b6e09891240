"""The CSV reports cuda_gpu_kern_sum and cuda_gpu_trace of Nsight Systems."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.delimited import Row, delimited_rows, has_header
from warehouse.readers.parsing.fields import Malformed
from warehouse.readers.parsing.profile_csv import Cells, in_any_case, names_in, op_frames
from warehouse.readers.records import Diagnostic, Facts, Frame, Reader, Record

_CUES = in_any_case("Instances", "GrdX")
# What `nsys profile --stats=true` prints.
_ALIGNED_HEADER = re.compile(r"Time ?\(%\) +Total Time.* +Instances +.* Name\s*$")
_GPU_INDEX = re.compile(r"\((\d+)\)$")


def _is_summary(header: Sequence[str]) -> bool:
    names = names_in(header)
    return {"total time", "instances", "name"} <= names and not {"range", "operation", "category"} & names


def _is_trace(header: Sequence[str]) -> bool:
    return {"duration", "grdx", "name"} <= names_in(header)


def _is_any_report(header: Sequence[str]) -> bool:
    """Other reports end a kernel report, so their headers must be seen too."""
    names = names_in(header)
    return (
        len(names) > 3
        and bool({"total time", "total", "duration", "start", "avg"} & names)
        and not any(map(str.isdigit, names))
    )


def detect(source: Source) -> bool:
    return has_header(source, lambda header: _is_summary(header) or _is_trace(header), _CUES) or _is_aligned(source)


def _is_aligned(source: Source) -> bool:
    return any(_ALIGNED_HEADER.search(line[:1000]) for line in source.lines_with(["Instances"]))


def read(source: Source) -> Iterator[Record]:
    # The trace has every launch that the summary adds up.
    is_wanted = _is_trace if has_header(source, _is_trace, _CUES) else _is_summary
    wanted: dict[tuple[str, ...], bool] = {}

    def op_of(row: Row) -> dict[str, Any] | None:
        header = tuple(row.cells)
        if header not in wanted:
            wanted[header] = is_wanted(header)
        if not wanted[header]:
            return None
        cells = Cells(row, source.name, "ns")
        if not (name := cells.text("name")):
            raise Malformed("the kernel has no name")
        return {"op": name} | (_launch(cells, name) if is_wanted is _is_trace else _summary(cells))

    found = False
    for record in op_frames(delimited_rows(source, _is_any_report), op_of):
        found = found or isinstance(record, Frame)
        yield record
    if found:
        yield Facts(device="cuda")
    elif _is_aligned(source):
        yield Diagnostic(
            "this table of Nsight Systems cuts kernel names short; "
            "export it with `nsys stats --report cuda_gpu_kern_sum --format csv`"
        )


def _summary(cells: Cells) -> dict[str, Any]:
    if not (calls := cells.count("instances")):
        raise Malformed("the kernel has no instances")
    longest = cells.nanoseconds("max", "maximum")
    return {
        "device": "cuda",
        "category": "kernel",
        "usec": float(cells.duration("total time") / 1000),
        "calls": calls,
        "max_usec": None if longest is None else float(longest / 1000),
        "details": cells.details(),
    }


def _launch(cells: Cells, name: str) -> dict[str, Any]:
    grid, block = ([cells.count(f"{part}{axis}") for axis in "xyz"] for part in ("grd", "blk"))
    duration = cells.duration("duration")
    gpu = _GPU_INDEX.search(cells.peek("device"))
    return {
        "device": f"cuda:{gpu[1]}" if gpu else "cuda",
        "category": "copy" if name.startswith("[") else "kernel",
        "dims": None if None in grid + block else "grid {}:{}:{} block {}:{}:{}".format(*grid, *block),
        "usec": float(duration / 1000),
        "start_ns": cells.start("start"),
        "duration_ns": round(duration),
        "thread": cells.count("strm"),
        "details": cells.details(),
    }


READER = Reader("nsys", detect, read, cues=_CUES)
