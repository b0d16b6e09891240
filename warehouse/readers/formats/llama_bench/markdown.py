"""llama-bench's tables as people paste them: several, edited, apart from their headers, with logs between the rows."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from warehouse.readers.formats.llama_bench import gpus
from warehouse.readers.formats.llama_bench.cases import Printed
from warehouse.readers.formats.llama_bench.cells import (
    LIKE_A_ROW,
    PHASE_COLUMN,
    SPEED_COLUMN,
    TEST_IN_TEXT,
    Header,
    fitted,
    has_test_cell,
    header_in,
    inner_cells,
    is_rule,
    lacking_column,
    own_header,
    pieces_of,
)
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.ggml_devices import kind_of
from warehouse.readers.records import Diagnostic

CUES = ("t/s", "T/s", "T/S", "± ", "+/-", "▒", "iB |")

# A wrong encoding can turn ± into almost anything, but an arrow, a dash or a times sign means something else.
_PLUS_MINUS = r"\+/?-|[^\x00-\x7f\u2010-\u2015\u2190-\u22ff\u2794-\u27ff\xd7\xf7]{1,3}|\?{1,3}|&plusmn;"
_SPEED = re.compile(rf"(\S+?)(?: ?(?:{_PLUS_MINUS}) ?(\S+))?(?: ?t/s)?(?: \(.*\))?")
_WITH_DEVIATION = re.compile(r"[\d.,]+ ?± ?[\d.,]+")
_TEST_OR_SPEED = re.compile(r"(?:pp|tg|PP|TG|Pp|Tg) ?\d|/[sS]|±")
_FOOTER = re.compile(r"\bbuild:\s*(\w+)(?: \((\d+)\)|\s*$)")
_EMPTY = {"", "-", "–", "—", "n/a", "na"}
_DITTO = {'"', "''", "〃", "”", "↑", "ditto", "same"}
_LONGEST_ROW = 1 << 16


def detect(source: Source) -> bool:
    return any(
        header_in(line) or LIKE_A_ROW.search(line) or own_header(pieces_of(line)) or _lacks_only_its_test(line)
        for line in source.lines_with(CUES)
        if len(line) < _LONGEST_ROW
    )


def _lacks_only_its_test(line: str) -> bool:
    return lacking_column(line) == "test" and "model" in map(str.lower, inner_cells(pieces_of(line)))


def read(source: Source) -> Iterator[Printed | Diagnostic]:
    tables = _Tables(source)
    for number, line in tables.unwrapped(source.lines((*CUES, "build:", *gpus.CUES))):
        if len(line) < _LONGEST_ROW:
            yield from tables.take(number, line)
        elif LIKE_A_ROW.search(line):
            yield Diagnostic("this line holds results, but is too long to be one row; skipped", number)
    for table in tables.left_out:
        if table.rows:
            yield Diagnostic(
                f"a table of speeds has no column {table.lacks}; its {table.rows} rows were left out", table.line
            )
    for printed in tables.results:
        if not printed.fields["gpu_info"] and kind_of(printed.fields.get("backends") or "") != "cpu":
            printed.fields["gpu_info"] = tables.gpus.only_one_mentioned()
        yield printed


@dataclass
class _LeftOut:
    """A table whose header lacks a column."""

    line: int
    lacks: str
    rows: int = 0
    has_ended: bool = False


class _Tables:
    def __init__(self, source: Source) -> None:
        self.results: list[Printed] = []
        self.left_out: list[_LeftOut] = []
        self.gpus = gpus.Gpus()
        self._source = source
        self._header: Header | None = None
        self._guessed: Header | None = None
        # The first result that the next footer belongs to.
        self._table_start = 0
        self._follows_row = False
        self._follows_footer = False
        self._doubted: set[int] = set()
        self._above: list[str] = []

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
        if self._is_left_out(line):
            return
        if not follows_row and not _TEST_OR_SPEED.search(line) and "build:" not in line:
            self.gpus.take(line)
            return
        pieces = pieces_of(line)
        if header := header_in(line):
            self._header, self._guessed, self._table_start, self._follows_row = header, None, len(self.results), True
            self._follows_footer, self._doubted, self._above = False, set(), []
        elif len(pieces) > 1 and is_rule(line):
            self._follows_row = follows_row
        elif len(pieces) > 4 and not "".join(pieces[2:]).strip():
            # A caption in the first cell.
            self._follows_row = follows_row
        elif self._header and (cells := fitted(pieces, self._header, follows_row)) and not self._is_foreign(pieces):
            yield from self._fill_from_above(number, cells, self._header)
            yield from self._row(number, cells, self._header, is_closed=not pieces[-1].strip())
        elif guessed := own_header(pieces):
            if guessed != self._guessed:
                yield Diagnostic(
                    "no header fits this row, so settings that it does not show are named by column", number
                )
            self._guessed = guessed
            yield from self._row(number, inner_cells(pieces), guessed, is_closed=not pieces[-1].strip())
        elif (lacks := lacking_column(line)) and (lacks == "test" or not follows_row):
            self.left_out.append(_LeftOut(number, lacks))
        elif PHASE_COLUMN.search(line):
            # A table of another reader's, straight under this one.
            pass
        elif self._is_like_a_row(line, pieces) or (follows_row and line.lstrip().startswith("|")):
            self._follows_row = follows_row
            yield Diagnostic("this row is cut off, or does not fit the header above it; skipped", number)
        elif footer := _FOOTER.search(line):
            if footer[2] or re.fullmatch("[0-9a-f]{6,40}", footer[1]):
                for printed in self.results[self._table_start :]:
                    printed.fields.update(build_commit=footer[1], build_number=footer[2])
                self._table_start, self._follows_footer = len(self.results), True
        else:
            self.gpus.take(line)

    def _is_left_out(self, line: str) -> bool:
        """Counts the line if it is a row under a header that lacks a column."""
        if not self.left_out or (table := self.left_out[-1]).has_ended:
            return False
        pieces = pieces_of(line)
        is_row = len(pieces) > 1 and not (header_in(line) or lacking_column(line) == "test" or own_header(pieces))
        table.has_ended = not is_row or bool(PHASE_COLUMN.search(line)) or has_test_cell(pieces)
        table.rows += not table.has_ended and not is_rule(line)
        return not table.has_ended

    def _is_like_a_row(self, line: str, pieces: list[str]) -> bool:
        is_as_wide = self._header is not None and len(pieces) == len(self._header.columns) + 2
        return bool(LIKE_A_ROW.search(line) or has_test_cell(pieces) or (is_as_wide and _WITH_DEVIATION.search(line)))

    def _fill_from_above(self, number: int, cells: list[str], header: Header) -> Iterator[Diagnostic]:
        """A ditto mark repeats the cell above. So does an empty cell, in a row that leaves out its model."""
        above, self._above = self._above or cells, cells
        lead = header.fields.index("model_type") if "model_type" in header.fields else 0
        is_abridged = not cells[lead]
        for index, cell in enumerate(cells):
            is_setting = index not in header.speeds and not _WITH_DEVIATION.fullmatch(above[index])
            if is_setting and (cell.lower() in _DITTO or (is_abridged and not cell)):
                cells[index] = above[index]
        if above[0] and not cells[0] and 0 not in {*self._doubted, *header.speeds}:
            self._doubted.add(0)
            yield Diagnostic("column 1 is empty here, which was read as not set, and may mean as above", number)

    def _is_foreign(self, pieces: list[str]) -> bool:
        """Whether a row after a table's end has threads where that table had ngl, or the reverse."""
        own = own_header(pieces) if self._follows_footer else None
        return bool(own and self._header and {*own.fields} ^ {*self._header.fields} == {"n_threads", "n_gpu_layers"})

    def _row(self, number: int, cells: list[str], header: Header, *, is_closed: bool) -> Iterator[Diagnostic]:
        self._follows_row = True
        kept = [index for index in range(len(cells)) if index not in header.derived | header.other_quantities]
        speeds = [index for index in kept if index in header.speeds or _WITH_DEVIATION.fullmatch(cells[index])]
        for index in sorted({*speeds, *header.other_quantities} - {*header.speeds, *self._doubted}):
            self._doubted.add(index)
            fate = "has a mean and a deviation, so it was read as t/s" if index in speeds else "is no speed; left out"
            yield Diagnostic(f"column {index + 1} {fate}", number)
        settings = {
            header.fields[index]: cells[index]
            for index in kept
            if index not in speeds and cells[index].lower() not in _EMPTY
        }
        if "model_type" in header.fields and not cells[header.fields.index("model_type")]:
            settings["model_type"] = ""
        for index in [index for index in speeds if cells[index]] or speeds:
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
