"""The CSV file of `save_path`. Triton names it after the plot, and the name is nowhere else."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import PureWindowsPath

from warehouse.readers.formats.triton_perf_report.plot import UNNAMED, Plot, is_cut, is_numeral, labelled_lines
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.delimited import Row, delimited_rows
from warehouse.readers.records import Diagnostic

_LINES_TO_DETECT = 20
_LONGEST_LINE = 1000
_FILE_NAME = re.compile(r"(.+)\.[ct]sv(?:\.\w+)?", re.IGNORECASE)


def _is_header(names: Sequence[str]) -> bool:
    return sum(map(bool, names)) > 1 and not any(map(is_numeral, names)) and any(map(str.isidentifier, names[:2]))


def _first_rows(source: Source) -> list[Row]:
    """The rows at the start of the file, if nothing but a title is there with them."""
    lines = [line for line in source.head[: _LINES_TO_DETECT * _LONGEST_LINE].splitlines() if re.search(r"\w", line)]
    start = Source.pasted("".join(f"{line[:_LONGEST_LINE]}\n" for line in lines[:_LINES_TO_DETECT]))
    rows = [row for row in delimited_rows(start, _is_header) if isinstance(row, Row) and len(row.cells) > 1]
    is_all = rows and rows[0].line <= 6 and len(rows) >= min(len(lines), _LINES_TO_DETECT) - rows[0].line - 1
    return rows if is_all else []


def has_rows(source: Source) -> bool:
    return bool(_first_rows(source))


def detect(source: Source) -> bool:
    """Other formats have a column of names. Here only an x value can be text, and then the header must be telling."""
    if not (rows := _first_rows(source)):
        return False
    names = [name.lower() for name in rows[0].cells]
    if {"benchmark", "value"} <= set(names):
        return False
    has_labels = is_numeral(next(iter(rows[0].cells.values()))) and labelled_lines(list(rows[0].cells))
    telling = [len(names) - 1] if has_labels else [index for index, name in enumerate(names) if "triton" in name]
    checked = slice(telling[0], telling[0] + 1) if telling else slice(None)
    numeric = [all(is_numeral(cell) for cell in list(row.cells.values())[checked] if cell) for row in rows]
    return numeric[0] and 2 * sum(numeric) > len(rows)


def plots(source: Source) -> Iterator[Plot | Diagnostic]:
    source.check_size()
    name = found[1] if (found := _FILE_NAME.fullmatch(PureWindowsPath(source.name).name)) else UNNAMED
    records = list(delimited_rows(source, _is_header))
    yield from (record for record in records if isinstance(record, Diagnostic))
    for columns, group in groupby((row for row in records if isinstance(row, Row)), lambda row: list(row.cells)):
        rows = [(row.line, list(row.cells.values())) for row in group]
        first_line = rows[0][0]
        if rows[-1][0] == source.unfinished_line and is_cut(rows[-1][1], rows[-2][1] if len(rows) > 1 else None):
            yield Diagnostic("this row may be cut off; skipped", rows.pop()[0])
        yield Plot(name, first_line, columns, rows)
