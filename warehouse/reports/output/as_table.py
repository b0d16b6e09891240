"""Aligned columns. No cell is ever cut short."""

from rich.cells import cell_len

from warehouse.reports.output.grid import padded
from warehouse.reports.text import printable
from warehouse.rows import Rows


def render(rows: Rows) -> str:
    (header, *body), _ = padded(rows, printable)
    rule = ["─" * cell_len(name) for name in header]
    return "".join("  ".join(line).rstrip() + "\n" for line in (header, rule, *body))
