"""The time of each TensorRT layer, from trtexec's `--exportProfile` (JSON) or `--dumpProfile` (its log)."""

import re
from collections.abc import Iterator
from itertools import takewhile

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.embedded_json import json_objects
from warehouse.readers.parsing.fields import Malformed, name, number, optional_count, optional_number
from warehouse.readers.parsing.layers import node_path
from warehouse.readers.parsing.op_rows import Op, framed
from warehouse.readers.parsing.profile_csv import missing_column
from warehouse.readers.records import Diagnostic, Facts, Reader, Record

_JSON_CUES = ('"timeMs"', '"averageMs"')
_TITLE_CUE = "=== Profile ("
_TITLE = re.compile(r"=== Profile \((\d+) iterations? ?\) ===")
_LOG_PREFIX = re.compile(r"^.*?\[I\] ?")
_COLUMN = re.compile(r"Layer|(?:Avg\.|Median)(?: Time)? ?\(ms\)|Time ?\(ms\)|Time ?\(?%\)?")
_FIGURE = re.compile(r"\d+(?:\.\d+)?")
# What TensorRT puts around and between the names of the nodes that it fused.
_FUSION = re.compile(
    r"^Reformatting CopyNode for \w+ Tensor \d+ to |\{ForeignNode\[|\]\}|PWN\(|\.\.\.| \+ | \|\| |, |\)"
)


def detect(source: Source) -> bool:
    return source.mentions(_TITLE_CUE) or source.mentions('"name"')


def read(source: Source) -> Iterator[Record]:
    yield Facts(device="cuda")
    # A log that has both shows one profile twice, and the JSON has more digits.
    yield from framed(_exported(source) if source.mentions(*_JSON_CUES) else _printed(source))


def _exported(source: Source) -> Iterator[Op | Diagnostic]:
    iterations = None
    for found in json_objects(source, ["timeMs", "averageMs"]):
        if isinstance(found, Diagnostic):
            yield found
        elif found.value.keys() == {"count"}:
            iterations = optional_count(found.value["count"])
        elif {"timeMs", "averageMs"} & found.value.keys():
            try:
                total, mean = number(found.value.get("timeMs"), "timeMs"), optional_number(found.value.get("averageMs"))
                # An excerpt has lost the count, which is the first entry.
                calls = iterations or (optional_count(round(total / mean, 0)) if mean else None)
                yield _layer(name(found.value.get("name"), "name"), total, calls)
            except Malformed as fault:
                yield Diagnostic(f"a layer: {fault}; skipped", found.line)


def _printed(source: Source) -> Iterator[Op | Diagnostic]:
    """Since TensorRT 8.6 the name is the last column, and before that the first. `Total` ends the table."""
    iterations, columns = None, list[str]()
    for line_number, line in source.lines():
        text = _LOG_PREFIX.sub("", line, count=1).strip()
        if title := _TITLE.search(text):
            iterations, columns = int(title[1]), []
        elif iterations is None or not text:
            continue
        elif not columns:
            columns = [column.replace(" ", "") for column in _COLUMN.findall(text)]
            for needed in ("Layer", "Time(ms)") if columns else ():
                if needed not in columns:
                    raise missing_column(needed, source.name, line_number)
        else:
            last = len(columns) - 1
            cells = text.rsplit(None, last) if columns[0] == "Layer" else text.split(None, last)
            row = dict(zip(columns, cells, strict=False))
            layer = row.pop("Layer", "")
            if len(cells) <= last or not all(map(_FIGURE.fullmatch, row.values())) or not iterations:
                if "[I]" in line or _FIGURE.match(text):
                    yield Diagnostic("this line of the layer profile is no whole row; skipped", line_number)
            elif layer == "Total":
                iterations = None
            else:
                yield _layer(layer, float(row["Time(ms)"]), iterations)
    if iterations is not None:
        yield Diagnostic("the layer profile ends before its total, so layers may be missing")


def _layer(layer: str, milliseconds: float, calls: int | None) -> Op:
    if not calls or calls < 0 or not 0 <= milliseconds < 1e15:
        raise Malformed("its count or time is not valid")
    described = {"device": "cuda", "category": "kernel", "op": layer, "layer_path": _path(layer)}
    return described | {"usec": milliseconds * 1000, "calls": calls, "max_usec": None}


def _path(layer: str) -> str | None:
    """A fused layer has the part of the path that its nodes share. If they share none, it is a layer of its own."""
    nodes = [path.split("/") for part in _FUSION.split(layer) if "/" in part and (path := node_path(part))]
    # `first...last` stands for all nodes between the two, so both must have a path.
    if not all("/" in end for end in layer.split("...")):
        nodes = []
    shared = takewhile(lambda level: len(set(level)) == 1, zip(*nodes, strict=False))
    return "/".join(level[0] for level in shared) or layer.replace("/", ".")


READER = Reader("trtexec-profile", detect, read, backend="tensorrt", cues=(*_JSON_CUES, _TITLE_CUE))
