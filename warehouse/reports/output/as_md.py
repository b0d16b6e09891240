"""A GitHub-flavoured markdown table."""

from rich.cells import cell_len

from warehouse.reports.output.grid import padded
from warehouse.reports.text import markdown_text
from warehouse.rows import Rows


def render(rows: Rows) -> str:
    (header, *body), right = padded(rows, markdown_text, least=3)
    rule = ["-" * (cell_len(name) - 1) + (":" if flush else "-") for name, flush in zip(header, right, strict=True)]
    return "".join(f"| {' | '.join(line)} |\n" for line in (header, rule, *body))
