"""Aligned columns. No cell is ever cut short."""

from collections.abc import Iterator, Sequence
from itertools import chain

from warehouse.reports.output import Batches
from warehouse.reports.output.grid import Grid
from warehouse.reports.text import printable


def pieces(columns: Sequence[str], batches: Batches) -> Iterator[str]:
    rest = iter(batches)
    grid = Grid(columns, next(rest), printable)
    rule = ["─" * width for width in grid.widths]
    for lines in chain([[grid.header, rule, *grid.first]], map(grid.lines, rest)):
        yield "".join("  ".join(line).rstrip() + "\n" for line in lines)
