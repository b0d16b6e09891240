"""A table's numbers. The whole column decides whether 1,234 is about one or about a thousand."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from warehouse.errors import InputError
from warehouse.readers.formats.table.cells import Cells
from warehouse.readers.parsing.fields import Malformed
from warehouse.readers.parsing.grouping import distinct
from warehouse.readers.parsing.numerals import decimal_marks, written_number

_WHOLE = re.compile(r"(-?\d+)\.00?")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")
# By decimal mark, what Arrow reads as Python does.
_PLAIN = {mark: re.compile(rf"-?[01]{{1,40}}(?:\{mark}[01]+)?(?:[eE][-+]?[01]{{1,2}})?") for mark in ".,"}
_DIGITS_AS_ONES = bytes.maketrans(b"23456789", b"11111111")


class Figures:
    def __init__(self, source: str, cells: Cells) -> None:
        self._rows = cells.rows
        self._written = cells.rows["written"].combine_chunks()
        shapes, self._shape_of_row = distinct(_shapes(self._written))
        self._shapes: list[str] = [shape or "" for shape in shapes.to_pylist()]
        marks = list(map(decimal_marks, self._shapes))
        proven = {own[0] for own in marks if len(own) == 1}
        self._mark = min(proven) if len(proven) == 1 else "."
        if len(proven) == 1:
            return
        with_comma, with_point = (
            np.array([len(own) == 2 and mark in shape for shape, own in zip(self._shapes, marks, strict=True)])
            for mark in ",."
        )
        # Spreadsheets separate cells by semicolons where a point groups thousands.
        may_group = np.array([bool(proven) or setup.delimiter == ";" for setup in cells.setups])
        is_open = with_comma[self._shape_of_row] | (with_point[self._shape_of_row] & may_group[cells.rows["setup"]])
        if is_open.any():
            row = int(is_open.argmax())
            raise InputError(
                f"the value {self._written[row]} may have a decimal mark or a thousands separator, "
                "and the others do not tell",
                source=source,
                line=cells.rows["line"][row].as_py(),
                remedy="Write the values without thousands separators, and one of them with a fourth decimal.",
            )

    def value(self, row: int) -> float:
        if (cell := self._written[row].as_py()) is None:
            return written_number(self._rows["number"][row].as_py(), "the value")
        return written_number(cell, f"the value {cell!r:.60}", self._mark)

    def values(self) -> NDArray[np.float64]:
        """`value` of all rows, and NaN where that raises."""
        is_plain = np.array([bool(_PLAIN[self._mark].fullmatch(shape)) for shape in self._shapes])[self._shape_of_row]
        values = np.array(self._rows["number"].to_numpy())
        plain = self._written.filter(is_plain)
        values[is_plain] = (plain if self._mark == "." else pc.replace_substring(plain, ",", ".")).cast(pa.float64())
        for row in np.flatnonzero(~is_plain & np.asarray(self._written.is_valid())):
            with suppress(Malformed):
                values[row] = self.value(int(row))
        return values

    def setting(self, cell: str) -> str:
        """One spelling for what a spreadsheet respells. Other digits stay: version 1.10 is not 1.1."""
        if cell.lower() in ("true", "false"):
            return cell.lower()
        if self._mark == "," and _DECIMAL_COMMA.fullmatch(cell):
            cell = cell.replace(",", ".")
        return whole[1] if (whole := _WHOLE.fullmatch(cell)) else cell


def _shapes(texts: pa.Array) -> pa.Array:
    """The texts with 1 for every digit but 0. Far fewer are distinct, and they are numbers in the same ways."""
    validity, offsets, characters = texts.buffers()
    shapes = pa.py_buffer(bytes(characters or b"").translate(_DIGITS_AS_ONES))
    return pa.Array.from_buffers(texts.type, len(texts), [validity, offsets, shapes], offset=texts.offset)
