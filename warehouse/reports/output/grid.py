"""Lines up cells in columns, for the terminal and for markdown."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from warehouse.reports.text import cell_text

# A number, perhaps with a unit.
_FIGURE = re.compile(r"([-+]?\d[\d,]*(\.\d+)?(e[-+]?\d+)?( \S+|[%×])?)?")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


class Grid:
    """The first rows set each column's width and side. A wider cell further down sticks out."""

    def __init__(
        self, columns: Sequence[str], first: Sequence[Sequence[Any]], escape: Callable[[str], str], least: int = 0
    ) -> None:
        self._escape = escape
        names = [escape(name) for name in columns]
        cells = self._texts(first) or [[] for _ in names]
        self.widths = [max(least, _width(name), *map(_width, c)) for name, c in zip(names, cells, strict=True)]
        self.right = [any(column) and all(map(_FIGURE.fullmatch, column)) for column in cells]
        (self.header,) = self._padded([[name] for name in names])
        self.first = self._padded(cells)

    def lines(self, rows: Sequence[Sequence[Any]]) -> Iterator[Sequence[str]]:
        return self._padded(self._texts(rows))

    def _texts(self, rows: Sequence[Sequence[Any]]) -> list[list[str]]:
        """By column, which is several times quicker than by cell."""
        columns = [list(map(cell_text, column)) for column in zip(*rows, strict=True)]
        return [column if self._is_plain(" ".join(column)) else list(map(self._escape, column)) for column in columns]

    def _is_plain(self, text: str) -> bool:
        return self._escape(text) == text

    def _padded(self, columns: list[list[str]]) -> Iterator[Sequence[str]]:
        padded = []
        for column, width, right in zip(columns, self.widths, self.right, strict=False):
            pad = str.rjust if right else str.ljust
            padded.append([pad(text, width if text.isascii() else width + len(text) - _width(text)) for text in column])
        return zip(*padded, strict=True)
