"""Numbers as spreadsheets write them. The whole column decides whether 1,234 is about one or about a thousand."""

import re
from collections.abc import Sequence

from warehouse.errors import InputError
from warehouse.readers.fields import Malformed, number
from warehouse.readers.formats.table.rows import TableRow
from warehouse.readers.records import Diagnostic, Setting

_SPACED = re.compile(r"[-+]?\d{1,3}(?:[ '’\u2009]\d{3})+(?:[.,]\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
# By decimal mark. Groups of two are Indian.
_WRITTEN_WITH = {
    mark: re.compile(
        rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:\{group}\d{{2,3}})*\{group}\d{{3}})(?:\{mark}\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


def _bare(cell: str) -> str:
    cell = cell.replace("−", "-").removeprefix("'")
    return re.sub(r"[ '’\u2009]", "", cell) if _SPACED.fullmatch(cell) else cell


def _marks(cell: str) -> list[str]:
    """The decimal marks with which the cell is a number."""
    return [mark for mark, pattern in _WRITTEN_WITH.items() if pattern.fullmatch(cell)]


class Numerals:
    def __init__(self, source: str, rows: Sequence[TableRow]) -> None:
        self.doubts: list[Diagnostic] = []
        self._mark = "."
        written = [(row, cell) for row in rows if isinstance(cell := row.cells.get("value"), str)]
        proven = {marks[0] for _, cell in written if len(marks := _marks(_bare(cell))) == 1}
        proven |= {cell[-4] for _, cell in written if _SPACED.fullmatch(cell) and cell[-4] in ".,"}
        if len(proven) == 1:
            (self._mark,) = proven
            return
        for row, cell in written:
            if not (either := _EITHER.fullmatch(cell)):
                continue
            if proven or either[1] == ",":
                raise InputError(
                    f"the value {cell} may have a decimal mark or a thousands separator, and the others do not tell",
                    source=source,
                    line=row.line,
                    remedy="Write the values with a decimal point and without thousands separators.",
                )
            if row.delimiter == ";" and not self.doubts:
                self.doubts.append(
                    Diagnostic(f"the point in values such as {cell} was read as a decimal point", row.line)
                )

    def value(self, row: TableRow) -> float:
        cell = row.cells.get("value")
        if isinstance(cell, str) and (marks := _marks(bare := _bare(cell))):
            mark = self._mark if self._mark in marks else marks[0]
            cell = bare.replace("," if mark == "." else ".", "").replace(",", ".")
        try:
            return number(cell, "the value")
        except Malformed:
            if isinstance(cell, str):
                raise Malformed(f"the value {row.text('value')!r:.60} is not a number") from None
            raise

    def setting(self, cell: Setting) -> Setting:
        """One spelling for what a spreadsheet respells. Other digits stay: version 1.10 is not 1.1."""
        if not isinstance(cell, str):
            return cell
        if cell.lower() in ("true", "false"):
            return cell.lower()
        if self._mark == "," and _DECIMAL_COMMA.fullmatch(cell):
            cell = cell.replace(",", ".")
        return whole[1] if (whole := _WHOLE.fullmatch(cell)) and "," not in cell else cell
