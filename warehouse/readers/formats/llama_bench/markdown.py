"""llama-bench's tables as people paste them: several, edited, apart from their headers, with logs between the rows."""

import re
from collections.abc import Iterable, Iterator

from warehouse.readers.formats.llama_bench import gpus
from warehouse.readers.formats.llama_bench.cases import Printed
from warehouse.readers.formats.llama_bench.cells import (
    DERIVED_COLUMN,
    LIKE_A_ROW,
    SPEED_COLUMN,
    TEST_IN_TEXT,
    Header,
    fitted,
    has_test_cell,
    header_in,
    inner_cells,
    own_header,
    pieces_of,
)
from warehouse.readers.ggml_devices import kind_of
from warehouse.readers.records import Diagnostic
from warehouse.readers.source import Source

CUES = ("t/s", "T/s", "T/S", "± ", "+/-", "▒", "iB |")

_SPEED = re.compile(r"(\S+?)(?: ?(?:\+/?-|[^\x00-\x7f]{1,3}|\?{1,3}|&plusmn;) ?(\S+))?(?: ?t/s)?(?: \(.*\))?")
_WITH_DEVIATION = re.compile(r"[\d.,]+ ?± ?[\d.,]+")
_TEST_OR_SPEED = re.compile(r"(?:pp|tg|PP|TG|Pp|Tg) ?\d|/[sS]")
_FOOTER = re.compile(r"\bbuild:\s*(\w+)(?: \((\d+)\)|\s*$)")
_EMPTY = {"", "-", "–", "—", "n/a", "na"}
_LONGEST_ROW = 1 << 16


def detect(source: Source) -> bool:
    return any(
        header_in(line) or LIKE_A_ROW.search(line) or own_header(pieces_of(line))
        for line in source.lines_with(CUES)
        if len(line) < _LONGEST_ROW
    )


def read(source: Source) -> Iterator[Printed | Diagnostic]:
    tables = _Tables(source)
    for number, line in tables.unwrapped(source.lines((*CUES, "build:", *gpus.CUES))):
        if len(line) < _LONGEST_ROW:
            yield from tables.take(number, line)
        elif LIKE_A_ROW.search(line):
            yield Diagnostic("this line holds results, but is too long to be one row; skipped", number)
    for printed in tables.results:
        if not printed.fields["gpu_info"] and kind_of(printed.fields.get("backends") or "") != "cpu":
            printed.fields["gpu_info"] = tables.gpus.only_one_mentioned()
        yield printed


class _Tables:
    def __init__(self, source: Source) -> None:
        self.results: list[Printed] = []
        self.gpus = gpus.Gpus()
        self._source = source
        self._header: Header | None = None
        self._guessed: Header | None = None
        # The first result that the next footer belongs to.
        self._table_start = 0
        self._follows_row = False

    def unwrapped(self, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
        """Joins the two halves of a row that a narrow terminal broke."""
        held: tuple[int, str] | None = None
        for number, line in lines:
            if held and line.rstrip().endswith("|") and self._is_one_row(held[1], line):
                number, line = held[0], held[1] + line
            elif held:
                yield held
            is_open = line.lstrip().startswith("|") and not line.rstrip().endswith("|") and len(line) < _LONGEST_ROW
            held = (number, line) if is_open else None
            if not held:
                yield number, line
        if held:
            yield held

    def _is_one_row(self, start: str, end: str) -> bool:
        if len(end) >= _LONGEST_ROW or header_in(start):
            return False
        if re.match(r"\s*\|\s*model\s*\|", start):
            return bool(header_in(start + end))
        fits = self._header and len(pieces_of(start + end)) == len(self._header.columns) + 2
        return bool(fits and len(pieces_of(start)) > 2)

    def take(self, number: int, line: str) -> Iterator[Diagnostic]:
        follows_row, self._follows_row = self._follows_row, False
        if not follows_row and not _TEST_OR_SPEED.search(line) and "build:" not in line:
            self.gpus.take(line)
            return
        pieces = pieces_of(line)
        if header := header_in(line):
            self._header, self._guessed, self._table_start, self._follows_row = header, None, len(self.results), True
        elif len(pieces) > 1 and not line.strip("|-:+=— \t"):
            self._follows_row = follows_row
        elif len(pieces) > 4 and not "".join(pieces[2:]).strip():
            # A caption in the first cell.
            self._follows_row = follows_row
        elif self._header and (cells := fitted(pieces, self._header, follows_row)):
            yield from self._row(number, cells, self._header, is_closed=not pieces[-1].strip())
        elif guessed := own_header(pieces):
            if guessed != self._guessed:
                yield Diagnostic(
                    "no header fits this row, so settings that it does not show are named by column", number
                )
            self._guessed = guessed
            yield from self._row(number, inner_cells(pieces), guessed, is_closed=not pieces[-1].strip())
        elif LIKE_A_ROW.search(line) or has_test_cell(pieces) or (follows_row and line.lstrip().startswith("|")):
            self._follows_row = follows_row
            yield Diagnostic("this row is cut off, or does not fit the header above it; skipped", number)
        elif footer := _FOOTER.search(line):
            if footer[2] or re.fullmatch("[0-9a-f]{6,40}", footer[1]):
                for printed in self.results[self._table_start :]:
                    printed.fields.update(build_commit=footer[1], build_number=footer[2])
                self._table_start = len(self.results)
        else:
            self.gpus.take(line)

    def _row(self, number: int, cells: list[str], header: Header, *, is_closed: bool) -> Iterator[Diagnostic]:
        self._follows_row = True
        # A mean with its deviation is a speed, whatever its column is called.
        speeds = [
            index for index, cell in enumerate(cells) if index in header.speeds or _WITH_DEVIATION.fullmatch(cell)
        ]
        speeds = [index for index in speeds if not DERIVED_COLUMN.search(header.columns[index])]
        settings = {
            field: cell
            for index, (field, cell) in enumerate(zip(header.fields, cells, strict=True))
            if index not in speeds and cell.lower() not in _EMPTY and not DERIVED_COLUMN.search(field)
        }
        for index in speeds:
            speed = _SPEED.fullmatch(cells[index])
            value, deviation = speed.groups() if speed else (cells[index], None)
            is_last = index == len(cells) - 1
            if is_last and header.is_closed and not is_closed and (not deviation or self._is_unfinished(number)):
                yield Diagnostic("this row is cut off; skipped", number)
                continue
            fields = settings | {"avg_ts": value, "stddev_ts": deviation, "gpu_info": self.gpus.current()}
            column = header.columns[index]
            if "test" not in header.fields and (test := TEST_IN_TEXT.search(column)):
                fields["test"], column = test[0], column.replace(test[0], "")
            if len(speeds) > 1 and SPEED_COLUMN.sub("", column).strip(" ()"):
                fields["column"] = column.strip()
            self.results.append(Printed(fields, number))

    def _is_unfinished(self, number: int) -> bool:
        return number == self._source.unfinished_line
