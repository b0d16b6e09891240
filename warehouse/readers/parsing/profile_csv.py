"""What the CSV exports of vendors' profilers share: units in the headers, and a row an op."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import cache, lru_cache

from warehouse.errors import InputError
from warehouse.readers.parsing.delimited import Row
from warehouse.readers.parsing.fields import Malformed, per_second
from warehouse.readers.parsing.numerals import decimal_marks, with_point
from warehouse.readers.parsing.op_rows import Op, framed
from warehouse.readers.records import Diagnostic, Frame

_ABSENT = ("", "N/A", "None")
_UNIT = re.compile(r"(.*?) *\(([^()]*)\)")
_PLAIN = re.compile(r"[0-9]{1,19}(?:\.[0-9]*)?(?:[eE][-+]?[0-9]{1,2})?")
_EITHER = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_SECONDS = re.compile(r"sec(?:ond)?s?$")


@lru_cache(maxsize=1024)
def name_and_unit(header: str) -> tuple[str, str | None]:
    """ "Total Time (ns)" is the column "total time", in ns."""
    header = _half_width(header)
    found = _UNIT.fullmatch(header)
    return (found[1].lower(), found[2].lower()) if found else (header.lower(), None)


def _half_width(text: str) -> str:
    """East Asian input methods write digits and brackets wide."""
    return unicodedata.normalize("NFKC", text)


def in_any_case(*names: str) -> tuple[str, ...]:
    """Cues for the names of columns."""
    return tuple(spell(name) for name in names for spell in (str, str.lower, str.upper))


def names_in(header: Iterable[str]) -> set[str]:
    return {name_and_unit(cell)[0] for cell in header}


def missing_column(name: str, source: str, line: int | None, remedy: str = "") -> InputError:
    remedy = remedy or "Use the profiler's own file, or put the column back."
    return InputError(f"the table has no column {name!r}", source=source, line=line, remedy=remedy)


class Cells:
    """A row by the names of its columns. Reading a cell takes it out, which leaves the unknown ones for `details`."""

    def __init__(self, row: Row, source: str, default_unit: str) -> None:
        self._row = row
        self._source = source
        self._headers = _headers_by_name(tuple(row.cells))
        # Old reports of nsys name the unit once.
        self._default_unit = name_and_unit(self._header(("total time",)))[1] or default_unit
        self._left = dict(row.cells)

    def has(self, *names: str) -> bool:
        return any(name.lower() in self._headers for name in names)

    def require(self, *names: str, remedy: str = "") -> None:
        """Refuses a table that has none of these columns, by the first name. A short row only lacks the cell."""
        if self.has(*names):
            return
        if self._row.is_short:
            raise Malformed(f"the row has no {names[0]}")
        raise missing_column(names[0], self._source, self._row.line, remedy)

    def peek(self, name: str) -> str:
        """A cell that also stays among the details."""
        return self._left.get(self._header((name,)), "")

    def text(self, *names: str) -> str | None:
        """The first of these columns that the file has, unless it says that there is no value."""
        cell = self._left.pop(self._header(names), "")
        return None if cell in _ABSENT else cell

    def count(self, *names: str) -> int | None:
        number = self._number(names, is_whole=True)
        if number is not None and number != int(number):
            raise Malformed(f"{self._header(names)} is not a whole number")
        return None if number is None else int(number)

    def nanoseconds(self, *names: str) -> Decimal | None:
        """A time as an exact number, since a start time has more digits than a float holds."""
        header = self._header(names)
        units_a_second = per_second(_SECONDS.sub("s", name_and_unit(header)[1] or self._default_unit))
        if units_a_second is None:
            raise Malformed(f"{header} is not in a unit of time")
        number = self._number(names, is_whole=units_a_second == 1e9)
        return None if number is None else _bounded(number * 10**9 / int(units_a_second), header)

    def duration(self, *names: str) -> Decimal:
        if (nanoseconds := self.nanoseconds(*names)) is None:
            raise Malformed(f"{self._header(names)} has no value")
        return nanoseconds

    def start(self, *names: str) -> int | None:
        """An op's start, or None if it is unreadable. Only the exported timeline needs it, so the op still counts."""
        try:
            nanoseconds = self.nanoseconds(*names)
        except Malformed:
            return None
        return None if nanoseconds is None else int(nanoseconds)

    def details(self) -> str:
        return json.dumps({header: cell for header, cell in self._left.items() if cell not in _ABSENT})

    def _header(self, names: tuple[str, ...]) -> str:
        return next((self._headers[name] for name in names if name in self._headers), "")

    def _number(self, names: tuple[str, ...], *, is_whole: bool) -> Decimal | None:
        header, cell = self._header(names), self.text(*names)
        if cell is None:
            return None
        written = _half_width(cell).removeprefix("'")
        if _EITHER.fullmatch(written):
            mark = written[-4]
            written = written.replace(mark, "" if is_whole or not self._marks_decimals(mark, header) else ".")
        elif not _PLAIN.fullmatch(written) and (marks := decimal_marks(written)):
            written = with_point(written, marks[0])
        if not _PLAIN.fullmatch(written):
            raise Malformed(f"{header} is not a number of zero or more")
        return _bounded(Decimal(written), header)

    def _marks_decimals(self, mark: str, header: str) -> bool:
        """For 1.234 and 1,234. A spreadsheet that writes decimal commas separates cells by semicolons."""
        if self._row.delimiter == ";":
            figures = (cell for name, cell in self._row.cells.items() if name_and_unit(name)[1])
            return mark == "," or not any("," in figure for figure in figures)
        if mark == ",":
            raise InputError(
                f"{header} is {self._row.cells[header]}, where the comma could mark decimals or thousands",
                source=self._source,
                line=self._row.line,
                remedy="Use the profiler's own file, or save numbers with a decimal point and no grouping.",
            )
        return True


@cache
def _headers_by_name(headers: tuple[str, ...]) -> dict[str, str]:
    return {name_and_unit(header)[0]: header for header in reversed(headers)}


def _bounded(number: Decimal, header: str) -> Decimal:
    if number >= 2**63:
        raise Malformed(f"{header} is too large")
    return number


def op_frames(rows: Iterable[Row | Diagnostic], op_of: Callable[[Row], Op | None]) -> Iterator[Frame | Diagnostic]:
    """Gathers rows into frames. `op_of` gives a row's columns of `ops`, or None for a row that is no op."""
    return framed(_ops(rows, op_of))


def _ops(rows: Iterable[Row | Diagnostic], op_of: Callable[[Row], Op | None]) -> Iterator[Op | Diagnostic]:
    for row in rows:
        if isinstance(row, Diagnostic):
            yield row
            continue
        try:
            op = op_of(row)
        except Malformed as fault:
            yield Diagnostic(f"{fault}; skipped", row.line)
            continue
        if op and row.is_short:
            warning = f"the row lacks a cell, so the {op['usec']:g} us that it was counted with may be another column's"
            yield Diagnostic(warning, row.line)
        if op:
            yield op
