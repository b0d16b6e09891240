"""Lines up cells in columns, for the terminal and for markdown."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from rich.cells import cell_len

from warehouse.reports.text import cell_text

# A number, perhaps with a unit.
_FIGURE = re.compile(r"([-+]?\d[\d,]*(\.\d+)?(e[-+]?\d+)?( \S+|[%×])?)?")


class Grid:
    """The first rows set each column's width and side. A wider cell further down sticks out."""

    def __init__(
        self, columns: Sequence[str], first: Sequence[Sequence[Any]], escape: Callable[[str], str], least: int = 0
    ) -> None:
        self._escape = escape
        names, body = [escape(name) for name in columns], self._texts(first)
        cells = [[line[index] for line in body] for index in range(len(names))]
        self.widths = [max(least, cell_len(name), *map(cell_len, c)) for name, c in zip(names, cells, strict=True)]
        self.right = [any(column) and all(map(_FIGURE.fullmatch, column)) for column in cells]
        self.header = self._padded(names)
        self.first = [self._padded(line) for line in body]

    def lines(self, rows: Sequence[Sequence[Any]]) -> list[list[str]]:
        return [self._padded(line) for line in self._texts(rows)]

    def _texts(self, rows: Sequence[Sequence[Any]]) -> list[list[str]]:
        return [[self._escape(cell_text(value)) for value in row] for row in rows]

    def _padded(self, line: list[str]) -> list[str]:
        gaps = (" " * (width - cell_len(text)) for text, width in zip(line, self.widths, strict=True))
        return [gap + text if right else text + gap for text, gap, right in zip(line, gaps, self.right, strict=True)]
