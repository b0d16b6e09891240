"""Splits the long stretches of regular rows in a delimited file with Arrow. `delimited` judges all other lines."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, permutations
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.delimited import LONGEST_HEADER, OTHER_FORMAT, Header, IsHeader, Row, RowReader
from warehouse.readers.records import Diagnostic

LINES_AT_ONCE = 50_000
# Fewer lines are quicker one by one.
SHORTEST_BLOCK = 32
# The pattern of a row grows with them, and RE2 has a limit.
_MOST_COLUMNS = 2000
# Python's white space. RE2's \s has only ASCII's.
_SPACE = r"\t-\r\x1c-\x20\x{85}\pZ"


@dataclass(frozen=True)
class Block:
    """Rows under one header. Its cells are not trimmed yet, and have the names that they would have in a Row."""

    columns: dict[str, pa.Array]
    lines: Sequence[int]
    delimiter: str


def delimited_blocks(
    source: Source, is_header: IsHeader, header_cells: Sequence[str]
) -> Iterator[Row | Block | Diagnostic]:
    """The rows of `delimited_rows`, in order. Every header has a cell that fits each pattern of `header_cells`.

    The first row under a header, and the last line, never come in a block.
    """
    lines = _Lines(source, header_cells)
    reader = RowReader(source, lines, is_header)
    for found in reader:
        yield found
        if isinstance(found, Row) and reader.header and not reader.unread and (block := lines.block(reader.header)):
            yield block


class _Lines:
    def __init__(self, source: Source, header_cells: Sequence[str]) -> None:
        self._source = source.lines(margins=True)
        self._header_cells = header_cells
        self._numbers: Sequence[int] = ()
        self._texts: Sequence[str] = ()
        self._place = 0
        self._irregular: dict[tuple[str, int], list[int]] = {}

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[int, str]:
        if self._place == len(self._texts):
            if not (lines := list(islice(self._source, LINES_AT_ONCE))):
                raise StopIteration
            self._numbers, self._texts = [number for number, _ in lines], [text for _, text in lines]
            self._place, self._irregular = 0, {}
        self._place += 1
        return self._numbers[self._place - 1], self._texts[self._place - 1]

    def block(self, header: Header) -> Block | None:
        """Takes the regular rows that come next, if there are many."""
        start, shape = self._place, (header.delimiter, len(header.names))
        if header.has_margin or len(header.names) > _MOST_COLUMNS or len(self._texts) - start <= SHORTEST_BLOCK:
            return None
        names = [name or f"column_{index}" for index, name in enumerate(header.names, 1)]
        if len({name.lower() for name in names}) < len(names):
            return None
        if shape not in self._irregular:
            self._irregular[shape] = [*self._irregular_lines(*shape), len(self._texts) - 1]
        end = self._irregular[shape][bisect_left(self._irregular[shape], start)]
        if end - start < SHORTEST_BLOCK:
            return None
        self._place = end
        columns = dict(zip(names, _split(self._texts[start:end], *shape), strict=True))
        if not header.names[0]:
            del columns[names[0]]
        return Block(columns, self._numbers[start:end], header.delimiter)

    def _irregular_lines(self, delimiter: str, cell_count: int) -> list[int]:
        """The places of the lines that may be anything but a row of plain cells."""
        texts, mark = pa.array(self._texts, pa.large_string()), re.escape(delimiter)
        cell = rf'(?:[^"{mark}]*|"(?:[^"]|"")*")'
        other_format = OTHER_FORMAT.pattern.replace(r"\s", f"[{_SPACE}]").replace(r"\w", r"[\pL\pN_]")
        header_cells = [rf'(?i:{pattern})[{_SPACE}"]*(?:{mark}|$)' for pattern in self._header_cells]
        headers = (".*".join(ordered) for ordered in permutations(header_cells))
        is_odd = pc.match_substring_regex(texts, "|".join([rf'^[{_SPACE}{mark}":-]*$', f"^{other_format}", *headers]))
        is_odd = pc.or_(is_odd, pc.greater(pc.binary_length(texts), LONGEST_HEADER))
        has_its_cells = pc.match_substring_regex(texts, f"^{cell}{(mark + cell) * (cell_count - 1)}$")
        return list(pc.indices_nonzero(pc.or_(is_odd, pc.invert(has_its_cells))).to_pylist())


def _split(lines: Sequence[str], delimiter: str, cell_count: int) -> list[pa.Array]:
    from pyarrow import csv

    text, names = "\n".join(lines).encode(), list(map(str, range(cell_count)))
    table = csv.read_csv(
        pa.BufferReader(text),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
        csv.ParseOptions(delimiter=delimiter),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    return [column.combine_chunks() for column in table.columns]
