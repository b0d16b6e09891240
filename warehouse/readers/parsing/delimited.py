"""CSV and its relatives as spreadsheets and logs leave them: any delimiter, titles above, several tables."""

import csv
import re
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from warehouse.readers.input.cleaning import without_margin
from warehouse.readers.input.source import Source
from warehouse.readers.records import Diagnostic

_DELIMITERS = ",\t;|"
_LIKE_A_NUMBER = re.compile(r"[-+\d.,eE]+")
# Lines of JSON or SQL, which have commas too.
OTHER_FORMAT = re.compile(r'\s*(?:\[?\{\s*"|"\w+"\s*:|[\]}],$|INSERT INTO |\w+ (?:TEXT|INTEGER|REAL),$)')
LONGEST_HEADER = 1 << 16
_MOST_LINES_IN_A_ROW = 50

IsHeader = Callable[[Sequence[str]], bool]


@dataclass(frozen=True)
class Row:
    """Trimmed cells by trimmed column name, as the header spells it."""

    cells: dict[str, str]
    line: int
    delimiter: str
    is_short: bool = False

    @property
    def by_lower_name(self) -> dict[str, str]:
        return {name.lower(): cell for name, cell in self.cells.items()}


@dataclass(frozen=True)
class Header:
    names: list[str]
    delimiter: str
    has_margin: bool


def has_header(source: Source, is_header: IsHeader, cues: Collection[str]) -> bool:
    """Whether any line is such a header. `cues` are texts of which every header has one."""
    return any(_header_in(line, is_header, _DELIMITERS) for line in source.lines_with(cues, margins=True))


def delimited_rows(
    source: Source, is_header: IsHeader, near: Collection[str] = (), *, short_rows: bool = False
) -> Iterator[Row | Diagnostic]:
    """The rows under every line that `is_header` accepts; it gets the cells in lower case.

    Empty rows and lines without a delimiter are passed over. A row that does not fit its header is a diagnostic,
    which quotes nothing. `near` is as for `Source.lines`. With `short_rows`, a row with too few cells comes as a Row
    that `is_short`, unless the input ends within it.
    """
    return iter(RowReader(source, source.lines(near, margins=True), is_header, short_rows))


@dataclass
class RowReader:
    """`delimited_rows` of some lines. `unread` are those that it has looked ahead at."""

    source: Source
    lines: Iterator[tuple[int, str]]
    is_header: IsHeader
    short_rows: bool = False
    header: Header | None = None
    unread: deque[tuple[int, str]] = field(default_factory=deque)

    def __iter__(self) -> Iterator[Row | Diagnostic]:
        while numbered := self.unread.popleft() if self.unread else next(self.lines, None):
            number, line = numbered
            if found := _header_in(line, self.is_header, self.header.delimiter if self.header else _DELIMITERS):
                self.header = found
            elif self.header:
                yield from self._rows_in(line, number, self.header)

    def _rows_in(self, line: str, number: int, header: Header) -> Iterator[Row | Diagnostic]:
        if header.has_margin:
            line = without_margin(line)
        if '"' in line and _split(line, header.delimiter) is None:
            self.unread.extend(islice(self.lines, _MOST_LINES_IN_A_ROW - len(self.unread)))
            line = _continued(line, self.unread, header)
        if OTHER_FORMAT.match(line):
            return
        is_unfinished = number == self.source.unfinished_line
        if header.delimiter in line:
            yield from _row(line, number, header, may_be_short=self.short_rows and not is_unfinished)
        elif is_unfinished and without_margin(line).strip():
            yield Diagnostic("the last line is no complete row; skipped", number)


def _split(line: str, delimiter: str) -> list[str] | None:
    """The cells, or None if a quoted one does not end in this line."""
    reader = csv.reader([line, ""], delimiter=delimiter, skipinitialspace=True)
    try:
        cells = next(reader)
    except csv.Error:
        return None
    return [cell.strip() for cell in cells] if reader.line_num == 1 else None


def _header_in(line: str, is_header: IsHeader, delimiters: str) -> Header | None:
    for delimiter in delimiters:
        if delimiter in line and len(line) < LONGEST_HEADER:
            bare = without_margin(line)
            names = _split(bare.removeprefix("#"), delimiter)
            if names and is_header([name.lower() for name in names]):
                return Header(names, delimiter, has_margin=bare != line)
    return None


def _continued(line: str, unread: deque[tuple[int, str]], header: Header) -> str:
    """Joins the lines of a cell with line breaks, if that gives a whole row. A row that was cut stays as it is."""
    joined = line
    for count, (_, following) in enumerate(unread, 1):
        if following.count('"') % 2 == 0 and len(_split(following, header.delimiter) or ()) == len(header.names):
            break
        joined += "\n" + (without_margin(following) if header.has_margin else following)
        if len(_split(joined, header.delimiter) or ()) == len(header.names):
            for _ in range(count):
                unread.popleft()
            return joined
    return line


def _row(line: str, number: int, header: Header, *, may_be_short: bool) -> Iterator[Row | Diagnostic]:
    cells = _split(line, header.delimiter)
    if cells is None:
        yield Diagnostic("a quoted cell is cut off or too long; skipped", number)
        return
    if not any(cell.strip("-:") for cell in cells):
        return
    is_short = any(header.names[len(cells) :])
    is_misfit = is_short or any(cells[len(header.names) :])
    if is_misfit and ", " in line and '"' not in line and not any(map(_LIKE_A_NUMBER.fullmatch, cells)):
        # A sentence of a log.
        return
    if is_misfit and not (is_short and may_be_short):
        yield Diagnostic(f"the row has {len(cells)} cells and its header {len(header.names)}; skipped", number)
        return
    named: dict[str, str] = {}
    for index, (name, cell) in enumerate(zip(header.names, cells, strict=False), 1):
        if name and named.setdefault(name, cell) != cell:
            yield Diagnostic(f"column {index} repeats the name of another, with another value; skipped", number)
            return
        # An unnamed first column is a data frame's index.
        if not name and cell and index > 1:
            named[f"column_{index}"] = cell
    yield Row(named, number, header.delimiter, is_short)
