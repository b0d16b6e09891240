"""Tells a table's x columns from its lines, which the table does not mark."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property

from warehouse.readers.formats.table.units import metric_of
from warehouse.readers.parsing.fields import Malformed
from warehouse.readers.parsing.numerals import decimal_marks, written_number
from warehouse.readers.records import Setting

UNNAMED = "perf_report"
_NUMERAL = re.compile(r"[-+]?(?:\d[\d.,' ]*(?:e[-+]?\d+)?|\.\d+|nan|inf)", re.IGNORECASE)
# Newer versions add the y axis's label to each line: `Triton (GB/s)`, `Triton (Time (ms))`, `Triton ()`.
_LABELLED = re.compile(r"(.+?) \((?:[^()]*[(\[]([^()]+)[)\]]|([^()]*))\)")
_BYTES = re.compile(r"[KMG]i?B|bytes", re.IGNORECASE)
_IMPLEMENTATION = re.compile(r"triton|torch|blas|cudnn|cutlass|flash|naive|baseline|eager|apex", re.IGNORECASE)


def is_numeral(cell: str) -> bool:
    return bool(_NUMERAL.fullmatch(unicodedata.normalize("NFKC", cell)))


@dataclass(frozen=True)
class Line:
    """A column of results."""

    index: int
    name: str
    unit: str | None = None


@dataclass
class Plot:
    """`rows` are cells with their line's number. `is_certain` says that the table is no other program's."""

    name: str
    line: int
    columns: list[str]
    rows: list[tuple[int, list[str]]] = field(default_factory=list)
    is_certain: bool = True

    @cached_property
    def lines(self) -> list[Line]:
        if labelled := labelled_lines(self.columns):
            return labelled
        inner = range(1, len(self.columns) - 1)
        first = next((index for index in inner if not self._is_setting(index)), len(self.columns) - 1)
        return [Line(index, self.columns[index]) for index in range(first, len(self.columns))]

    @property
    def doubted_settings(self) -> list[str]:
        """Columns of numbers that were taken for settings, although the results are as round as they are."""
        if labelled_lines(self.columns) or max(self._decimals(-1), default=0) > 2:
            return []
        return [self.columns[index] for index in range(1, self.lines[0].index) if self._decimals(index)]

    def number(self, cell: str, what: str) -> float:
        return written_number(cell, what, self._mark)

    @property
    def starts_with_results(self) -> bool:
        return bool(_IMPLEMENTATION.match(self.columns[0])) and 0 in self._numeric_columns

    @cached_property
    def _numeric_columns(self) -> set[int]:
        return {index for index in range(len(self.columns)) if 2 * len(self._decimals(index)) > len(self.rows)}

    def setting(self, index: int, cell: str) -> Setting:
        """Text in a column of numbers is a spreadsheet's total or error."""
        if not cell or (index in self._numeric_columns and not (is_numeral(cell) and cell[-1].isdigit())):
            raise Malformed(f"{self.columns[index]} is missing or no number")
        if cell.lower() in ("true", "false"):
            return cell.lower()
        return self.number(cell, "an x value") if is_numeral(cell) else cell

    def _is_setting(self, index: int) -> bool:
        """An x column is named after an argument, and holds text or numbers that are rounder than measured ones."""
        if not _may_be_argument(self.columns[index]):
            return False
        if not (decimals := self._decimals(index)):
            return any(cells[index] and not is_numeral(cells[index]) for _, cells in self.rows)
        return max(decimals) <= (2 if max(self._decimals(-1), default=0) > 3 else 0)

    def _decimals(self, index: int) -> list[int]:
        """For each number in a column, its decimals without the zeros at their end."""
        numerals = (cells[index] for _, cells in self.rows if re.match(r"[-+]?\.?\d[\d.,' ]*(?:[eE]|$)", cells[index]))
        return [len(numeral.partition(self._mark or ".")[2].lower().split("e")[0].rstrip("0")) for numeral in numerals]

    @cached_property
    def _mark(self) -> str | None:
        """The decimal mark, if the numbers prove it."""
        marks = (decimal_marks(cell) for _, cells in self.rows for cell in cells if is_numeral(cell))
        proven = {found[0] for found in marks if len(found) == 1}
        return proven.pop() if len(proven) == 1 else None


def labelled_lines(columns: list[str]) -> list[Line]:
    """The last columns, if they have a label. Brackets can also be part of a name, as in `Torch (native)`."""
    lines: list[Line] = []
    for index in range(len(columns) - 1, 0, -1):
        found = _LABELLED.fullmatch(columns[index])
        unit = (found[2] or found[3]).strip() if found else ""
        if not found or (unit and not _is_unit(unit)):
            break
        lines.insert(0, Line(index, found[1], unit or None))
    return lines if lines and all(map(_may_be_argument, columns[1 : lines[0].index])) else []


def _may_be_argument(column: str) -> bool:
    return column.isidentifier() and not _IMPLEMENTATION.search(column)


def _is_unit(text: str) -> bool:
    metric, _ = metric_of("y", text)
    return (metric.unit == "s" or metric.higher_is_better or bool(_BYTES.fullmatch(text))) and text.lower() != "mps"


def is_cut(last: list[str], above: list[str] | None) -> bool:
    """Whether a row without a line end may have lost digits. pandas gives a column one number of decimals."""
    decimals = len(re.split("[.,]", last[-1], maxsplit=1)[-1]) if re.search("[.,]", last[-1]) else 0
    return not above or not decimals or decimals < len(re.split("[.,]", above[-1], maxsplit=1)[-1])
