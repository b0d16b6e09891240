"""Lines up cells in columns, for the terminal and for markdown."""

import re
from collections.abc import Callable

from rich.cells import cell_len

from warehouse.reports.text import cell_text
from warehouse.rows import Rows

# A number, perhaps with a unit.
_FIGURE = re.compile(r"([-+]?\d[\d,]*(\.\d+)?(e[-+]?\d+)?( \S+|[%×])?)?")


def padded(rows: Rows, escape: Callable[[str], str], least: int = 0) -> tuple[list[list[str]], list[bool]]:
    """The header and the rows with cells of equal width, and for each column whether it is set to the right."""
    body = [[escape(cell_text(value)) for value in row] for row in rows.values]
    lines = [[escape(name) for name in rows.columns], *body]
    indexes = range(len(rows.columns))
    widths = [max(least, *(cell_len(line[i]) for line in lines)) for i in indexes]
    right = [any(line[i] for line in body) and all(_FIGURE.fullmatch(line[i]) for line in body) for i in indexes]
    for line in lines:
        for i in indexes:
            gap = " " * (widths[i] - cell_len(line[i]))
            line[i] = gap + line[i] if right[i] else line[i] + gap
    return lines, right
