"""Ascend's op_summary_*.csv (msprof) and kernel_details.csv (torch_npu): a row an execution of an operator."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.delimited import Row, delimited_rows, has_header
from warehouse.readers.parsing.fields import Malformed, optional_count
from warehouse.readers.parsing.layers import node_path
from warehouse.readers.parsing.op_rows import ascend_op
from warehouse.readers.parsing.profile_csv import Cells, in_any_case, names_in, op_frames
from warehouse.readers.records import Diagnostic, Facts, Reader, Record

_CUES = in_any_case("Task Duration", "Wait Time", "Accelerator Core")
_COLLECTIVE_ENGINES = ("HCCL", "COMMUNICATION")


def _is_header(header: Sequence[str]) -> bool:
    names = names_in(header)
    # Any one column may be missing, so that the table can be refused by its name.
    return (
        {"op name", "task duration"} <= names
        or {"op type", "task duration"} <= names
        or ({"name", "duration"} <= names and bool({"accelerator core", "wait time"} & names))
        or len({"name", "type", "accelerator core", "start time", "wait time"} & names) > 3
        or {"op name", "task type", "task wait time"} <= names
    )


def detect(source: Source) -> bool:
    return has_header(source, _is_header, _CUES)


def members(folder: Path) -> list[Path]:
    """The files to read in a folder. Both kinds, and every export of a capture, hold the same ops, so one is read."""
    if details := sorted(folder.rglob("kernel_details.csv")):
        return details
    newest = {(path.parent, path.stem.rstrip("0123456789")): path for path in sorted(folder.rglob("op_summary*.csv"))}
    whole = [
        path for path in newest.values() if "_slice_" in path.name or not any(path.parent.glob("op_summary_slice_*"))
    ]
    return [path for path in whole if detect(Source(path))]


def read(source: Source) -> Iterator[Record]:
    yield Facts(device="ascend")
    if not source.is_folder:
        yield from _read_file(source, 0)
        return
    paths = members(source.path)
    ranks = sorted({path.parent for path in paths})
    for path in paths:
        member = path.relative_to(source.path).as_posix()
        for record in _read_file(Source(path, encoding=source.encoding), ranks.index(path.parent)):
            yield replace(record, member=member) if isinstance(record, Diagnostic) else record


def _read_file(file: Source, rank: int) -> Iterator[Record]:
    def op_of(row: Row) -> dict[str, Any]:
        cells = Cells(row, file.name, "us")
        is_summary = cells.has("op name", "op type", "task type")
        for spellings in (("Name", "Op Name"), ("Duration", "Task Duration")):
            cells.require(*(spellings[::-1] if is_summary else spellings))
        name, kind = cells.text("op name", "name"), cells.text("op type", "type")
        kind = None if kind == "0" else kind
        if not (kind or name):
            raise Malformed("the op has no name")
        engine = cells.text("task type", "accelerator core")
        is_collective = (engine or "").upper() in _COLLECTIVE_ENGINES or (name or "").startswith("hcom_")
        duration = cells.duration("task duration", "duration")
        device, stream = optional_count(cells.text("device_id", "device id")), optional_count(cells.text("stream id"))
        op = {
            "device": f"npu:{rank if device is None else device}",
            "category": "collective" if is_collective else "op",
            "op": kind or ascend_op(name or ""),
            "names": name,
            # A graph's op is named by its scopes. In eager mode a name is only the operator's.
            "layer_path": node_path(name) if name and "/" in name else None,
            "dims": _tensors(cells.text("input shapes"), cells.text("output shapes")),
            "dtypes": _tensors(cells.text("input data types"), cells.text("output data types")),
            "kernel": engine,
            "code_path": engine,
            "usec": float(duration / 1000),
            "start_ns": cells.start("task start time", "start time"),
            "duration_ns": round(duration),
            # Collectives are on no stream.
            "thread": stream if stream is not None and 0 <= stream < 10**10 else None,
            "details": cells.details(),
        }
        # The columns after the times cannot be trusted in a row that lacks a cell.
        return op | dict.fromkeys(("dims", "dtypes", "details")) if row.is_short else op

    return op_frames(delimited_rows(file, _is_header, short_rows=True), op_of)


def _tensors(inputs: str | None, outputs: str | None) -> str | None:
    """`"32,1000;"` is a matrix and a scalar, written here as `32:1000 x ()`."""
    if inputs is None and outputs is None:
        return None
    sides = (
        "" if side is None else " x ".join(tensor.replace(",", ":") or "()" for tensor in side.strip('"').split(";"))
        for side in (inputs, outputs)
    )
    return " -> ".join(sides).strip()


READER = Reader("ascend-profile", detect, read, backend="ascend", members=members, cues=_CUES)
