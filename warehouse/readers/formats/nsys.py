"""The CSV reports cuda_gpu_kern_sum and cuda_gpu_trace of Nsight Systems."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.delimited import Row, delimited_rows, has_header
from warehouse.readers.parsing.fields import Malformed
from warehouse.readers.parsing.layers import layer_name, operator_name, without_ranges
from warehouse.readers.parsing.op_rows import Op, kernel_category, launch_dims, left_out
from warehouse.readers.parsing.profile_csv import Cells, in_any_case, names_in, op_frames
from warehouse.readers.records import Diagnostic, Facts, Frame, Reader, Record

_CUES = in_any_case("Instances", "GrdX", "BlkX", "Total Time (")
# What `nsys profile --stats=true` prints.
_ALIGNED_HEADER = re.compile(r"Time ?\(%\) +Total Time.* +Instances +.* Name\s*$")
_SUMMARY_COLUMNS = {
    *("time", "total time", "instances", "name", "avg", "med", "min", "max", "stddev"),
    *("average", "minimum", "maximum"),
}
_GPU_INDEX = re.compile(r"\((\d+)\)$")


def _is_summary(header: Sequence[str]) -> bool:
    """Also one that lacks a column, so that it can be refused by that column's name."""
    names = names_in(header) - {""}
    is_whole = {"total time", "instances", "name"} <= names and not {"range", "operation", "category"} & names
    return is_whole or (names <= _SUMMARY_COLUMNS and len(names) > 4)


def _is_trace(header: Sequence[str]) -> bool:
    names = names_in(header)
    return {"duration", "grdx", "name"} <= names or len({"grdx", "grdy", "blkx", "blky", "corrid", "strm"} & names) > 4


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
    unread: Counter[str] = Counter()

    def op_of(row: Row) -> Op | None:
        header = tuple(row.cells)
        if header not in wanted:
            wanted[header] = is_wanted(header)
        if not wanted[header]:
            if not _is_summary(header):
                unread[f"the report with the column {_distinct_column(header)}"] += 1
            return None
        cells = Cells(row, source.name, "ns")
        for column in ("Name", "Duration", "GrdX") if is_wanted is _is_trace else ("Name", "Total Time", "Instances"):
            cells.require(column)
        if not (written := cells.text("name")):
            raise Malformed("the kernel has no name")
        ranges, name = without_ranges(written)
        op = {"op": name, "names": operator_name(ranges), "layer_path": layer_name(ranges)}
        category = "copy" if name.startswith("[") else kernel_category(name)
        return op | {"category": category} | (_launch(cells) if is_wanted is _is_trace else _summary(cells))

    found = False
    for record in op_frames(delimited_rows(source, _is_any_report), op_of):
        found = found or isinstance(record, Frame)
        yield record
    yield from left_out(unread, "rows", "Only the reports cuda_gpu_trace and cuda_gpu_kern_sum are read")
    if found:
        yield Facts(device="cuda")
    elif _is_aligned(source):
        yield Diagnostic(
            "this table of Nsight Systems cuts kernel names short; "
            "export it with `nsys stats --report cuda_gpu_kern_sum --format csv`"
        )


def _distinct_column(header: Sequence[str]) -> str:
    return next((cell for cell in header if not names_in([cell]) <= _SUMMARY_COLUMNS), header[0])


def _summary(cells: Cells) -> Op:
    if not (calls := cells.count("instances")):
        raise Malformed("the kernel has no instances")
    longest = cells.nanoseconds("max", "maximum")
    return {
        "device": "cuda",
        "usec": float(cells.duration("total time") / 1000),
        "calls": calls,
        "max_usec": None if longest is None else float(longest / 1000),
        "details": cells.details(),
    }


def _launch(cells: Cells) -> Op:
    grid, block = ([cells.count(f"{part}{axis}") for axis in "xyz"] for part in ("grd", "blk"))
    duration = cells.duration("duration")
    gpu = _GPU_INDEX.search(cells.peek("device"))
    return {
        "device": f"cuda:{gpu[1]}" if gpu else "cuda",
        "dims": launch_dims(grid, block),
        "usec": float(duration / 1000),
        "start_ns": cells.start("start"),
        "duration_ns": round(duration),
        "thread": cells.count("strm"),
        "details": cells.details(),
    }


READER = Reader("nsys", detect, read, cues=_CUES)
