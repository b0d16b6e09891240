"""A GitHub-flavoured markdown table."""

from collections.abc import Iterator, Sequence
from itertools import chain

from warehouse.reports.output import Batches
from warehouse.reports.output.grid import Grid
from warehouse.reports.text import markdown_text


def pieces(columns: Sequence[str], batches: Batches) -> Iterator[str]:
    rest = iter(batches)
    grid = Grid(columns, next(rest), markdown_text, least=3)
    rule = ["-" * (width - 1) + (":" if right else "-") for width, right in zip(grid.widths, grid.right, strict=True)]
    for lines in chain([[grid.header, rule, *grid.first]], map(grid.lines, rest)):
        yield "".join(f"| {' | '.join(line)} |\n" for line in lines)
