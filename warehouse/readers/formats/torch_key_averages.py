"""The table that `prof.key_averages().table()` prints: a row for all calls of an operator or a kernel."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.fields import Malformed, per_second
from warehouse.readers.parsing.layers import is_profiler_step
from warehouse.readers.parsing.op_rows import Op, framed, kernel_category
from warehouse.readers.parsing.profile_csv import missing_column
from warehouse.readers.records import Diagnostic, Facts, Reader, Record

# A table copied from a web page may have no-break spaces.
_CUES = ("Self CPU", "CPU time avg", "Self\xa0CPU")
_GAP = re.compile(r"\s{2,}|\t")
_SHARE = re.compile(r"-?[\d.]+%|NaN")
_TIME = re.compile(r"(\d+(?:\.\d+)?) ?([a-zµμ]+)")
_DEVICE_COLUMN = re.compile(r"(?!CPU)(\w+) time avg")
_FOOTER = re.compile(r"(?:Self )?(\w+) time total: (\S+)")
_OLD_NAMES = {"Self CPU total": "Self CPU", "Self CPU total %": "Self CPU %", "Number of Calls": "# of Calls"}
# With `with_stack`, a method is named with the address of its object.
_ADDRESS = re.compile(r" at 0x[\da-f]*(?:>|\.\.\.)$")
_TENSOR = re.compile(r"\[([\d, ]*)\]")
# Each figure has four digits or more.
_ROUNDING = 0.002


@dataclass
class _Table:
    line: int
    columns: list[str]
    rows: list[tuple[int, dict[str, str]]] = field(default_factory=list)
    # The lines below the table, by CPU, CUDA and so on.
    totals: dict[str, str] = field(default_factory=dict)


def _columns(line: str) -> list[str] | None:
    if not any(cue in line for cue in _CUES):
        return None
    cells = [_OLD_NAMES.get(cell, cell) for cell in _GAP.split(line.replace("\xa0", " ").strip())]
    return (
        cells if len({"Self CPU %", "Self CPU", "CPU total %", "CPU total", "CPU time avg"} & set(cells)) > 2 else None
    )


def detect(source: Source) -> bool:
    return any(map(_columns, source.lines_with(_CUES)))


def read(source: Source) -> Iterator[Record]:
    profiles: list[_Table] = []
    for table in _tables(source):
        if isinstance(table, Diagnostic):
            yield table
        # Tables with the same totals are one profile, sorted or grouped in another way.
        elif not (first := next((other for other in profiles if other.totals == table.totals != {}), None)):
            profiles.append(table)
        elif first.columns == table.columns:
            known = [row for _, row in first.rows]
            first.rows += [(line, row) for line, row in table.rows if row not in known]
        else:
            yield Diagnostic(f"this table regroups the one in line {first.line}; skipped", table.line)
    if len(profiles) > 1:
        yield Diagnostic(
            f"the tables of {len(profiles)} profiles are added up; to compare them, give each its own file"
        )
    for table in profiles:
        gpu = next((found[1] for found in map(_DEVICE_COLUMN.fullmatch, table.columns) if found), None)
        if gpu:
            yield Facts(device=gpu.lower())
        yield from framed(_ops(table, gpu))


def _tables(source: Source) -> list[_Table | Diagnostic]:
    found: list[_Table | Diagnostic] = []
    table, is_open = None, False
    for number, written in source.lines():
        line = written.replace("\xa0", " ")
        if columns := _columns(line):
            for needed in ("Name", "Self CPU", "# of Calls"):
                if needed not in columns:
                    raise missing_column(needed, source.name, number, "Paste the table as PyTorch printed it.")
            table, is_open = _Table(number, columns), True
            found.append(table)
        elif table and (footer := _FOOTER.search(line)):
            table.totals.setdefault(footer[1], footer[2])
            is_open = False
        elif table and is_open and ("%" in line or "NaN" in line or number == source.unfinished_line):
            if (row := _row(line, table.columns)) and number != source.unfinished_line:
                table.rows.append((number, row))
            elif _TIME.search(line):
                found.append(Diagnostic("this row does not fit its table's columns, or is cut off; skipped", number))
    return found


def _row(line: str, columns: list[str]) -> dict[str, str] | None:
    """The cells by column. The first share anchors them, since a name may have gaps and an overload may be blank."""
    cells = _GAP.split(line.strip())
    start = next((place for place, cell in enumerate(cells) if place and _SHARE.fullmatch(cell)), None)
    first = next((place for place, column in enumerate(columns) if column.endswith("%")), 0)
    lead = first - (2 if "Overload Name" in columns else 1)
    if start is None or not columns.index("# of Calls") - first < len(cells) - start <= len(columns) - first:
        return None
    row = dict(zip(columns[first - lead :], cells[start - lead :], strict=False))
    name = cells[: start - lead]
    has_overload = "Overload Name" in columns and len(name) > 1 and name[-1].isidentifier()
    return row | {"Name": "  ".join(name[:-1] if has_overload else name)}


def _ops(table: _Table, gpu: str | None) -> Iterator[Op | Diagnostic]:
    """An operator's GPU time repeats that of its kernels, which have rows of their own and no CPU time."""
    on_host: list[Op] = []
    on_gpu: list[Op] = []
    for number, row in table.rows:
        try:
            name, calls, usec = _ADDRESS.sub("", row["Name"]), row["# of Calls"], _usec(row["Self CPU"])
            if not calls.isdecimal() or not 0 < int(calls) < 2**63:
                raise Malformed("# of Calls is no count")
            op: Op = {"device": "cpu", "category": "host", "op": name, "dims": _dims(row.get("Input Shapes", ""))}
            op |= {"usec": usec, "calls": int(calls), "max_usec": None}
            is_off_host = gpu and not usec and not _usec(row.get("CPU total", "0us"))
            if gpu and is_off_host and (usec := _usec(row.get(f"Self {gpu}") or row.get(f"{gpu} total", ""))):
                category = "transfer" if name.startswith(("Memcpy", "Memset")) else kernel_category(name)
                on_gpu.append(op | {"device": gpu.lower(), "category": category, "usec": usec})
            else:
                on_host.append(op)
        except Malformed as fault:
            yield Diagnostic(f"{fault}; skipped", number)
    # A range is drawn on the GPU too, over its kernels.
    ranges = {op["op"] for op in on_host}
    on_gpu = [op for op in on_gpu if op["op"] not in ranges and not is_profiler_step(op["op"])]
    yield from (op for op in on_host + on_gpu if not is_profiler_step(op["op"]))
    yield from _shortfall(table, "CPU", on_host)
    if gpu:
        yield from _shortfall(table, gpu, on_gpu)


def _shortfall(table: _Table, device: str, ops: list[Op]) -> Iterator[Diagnostic]:
    """Checks the rows against the total below the table, which covers those that `row_limit` cut."""
    try:
        total, listed = _usec(table.totals.get(device, "")), sum(op["usec"] for op in ops)
    except Malformed:
        yield Diagnostic(f"the table lacks its line `Self {device} time total`, so rows may be missing", table.line)
        return
    if abs(listed - total) > total * _ROUNDING:
        remedy = "print it with row_limit=-1" if listed < total else "some of them overlap"
        yield Diagnostic(f"the rows have {listed:,.0f} us of the {total:,.0f} us on the {device}; {remedy}", table.line)


def _usec(cell: str) -> float:
    if not (found := _TIME.fullmatch(cell)) or not (units_a_second := per_second(found[2])):
        raise Malformed("a time is no number of zero or more with a unit")
    return float(found[1]) * (1e6 / units_a_second)


def _dims(shapes: str) -> str | None:
    """`[[32, 8], []]` as `32:8 x ()`. A cell that PyTorch cut, or with a list of tensors, stays as it is."""
    inner = shapes[1:-1]
    if not shapes.endswith("]") or _TENSOR.sub("", inner).strip(", "):
        return shapes or None
    return " x ".join(sizes.replace(", ", ":") or "()" for sizes in _TENSOR.findall(inner)) or None


READER = Reader("torch-key-averages", detect, read, backend="pytorch", cues=_CUES)
