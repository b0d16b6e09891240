"""A table's numbers. The whole column decides whether 1,234 is about one or about a thousand."""

import re
from collections.abc import Sequence

from warehouse.errors import InputError
from warehouse.readers.formats.table.rows import TableRow
from warehouse.readers.parsing.numerals import decimal_marks, written_number
from warehouse.readers.records import Setting

_WHOLE = re.compile(r"(-?\d+)\.00?")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


class Figures:
    def __init__(self, source: str, rows: Sequence[TableRow]) -> None:
        self._mark = "."
        written = [(row, cell, decimal_marks(cell)) for row in rows if isinstance(cell := row.cells.get("value"), str)]
        proven = {marks[0] for _, _, marks in written if len(marks) == 1}
        if len(proven) == 1:
            (self._mark,) = proven
            return
        for row, cell, marks in written:
            # Spreadsheets separate cells by semicolons where a point groups thousands.
            if len(marks) == 2 and ("," in cell or ("." in cell and (proven or row.delimiter == ";"))):
                raise InputError(
                    f"the value {cell} may have a decimal mark or a thousands separator, and the others do not tell",
                    source=source,
                    line=row.line,
                    remedy="Write the values without thousands separators, and one of them with a fourth decimal.",
                )

    def value(self, row: TableRow) -> float:
        cell = row.cells.get("value")
        return written_number(cell, f"the value {cell!r:.60}" if isinstance(cell, str) else "the value", self._mark)

    def setting(self, cell: Setting) -> Setting:
        """One spelling for what a spreadsheet respells. Other digits stay: version 1.10 is not 1.1."""
        if not isinstance(cell, str):
            return cell
        if cell.lower() in ("true", "false"):
            return cell.lower()
        if self._mark == "," and _DECIMAL_COMMA.fullmatch(cell):
            cell = cell.replace(",", ".")
        return whole[1] if (whole := _WHOLE.fullmatch(cell)) else cell
