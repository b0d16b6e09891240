"""What the speedup and break-even reports lay out alike."""

from collections.abc import Sequence

from warehouse.rows import Rows


def ratio(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.2f}" if value >= 0.1 else f"{value:#.2g}"


def filled_columns(*columns: tuple[str, Sequence[str | None]]) -> Rows:
    """A table of the named columns that have something in them."""
    names, cells = zip(*(column for column in columns if any(column[1])), strict=True)
    return Rows(names, list(zip(*cells, strict=True)))
