"""Rows as text: one module a format, each with `pieces(columns, batches)`, which yields the text as it goes."""

import importlib
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import Any

from warehouse.rows import Rows

Batches = Iterable[Sequence[Sequence[Any]]]


class Format(StrEnum):
    TABLE = "table"
    MD = "md"
    CSV = "csv"
    JSON = "json"

    @property
    def is_for_programs(self) -> bool:
        """Programs get rows alone, so what else a report says has to go to stderr."""
        return self in (Format.CSV, Format.JSON)


def stream(columns: Sequence[str], batches: Batches, format: Format) -> Iterator[str]:
    """Holds one batch of rows in memory at a time. There is at least one batch, which may be empty."""
    pieces: Iterator[str] = importlib.import_module(f"{__name__}.as_{format}").pieces(columns, batches)
    return pieces


def render(rows: Rows, format: Format) -> str:
    return "".join(stream(rows.columns, [rows.values], format))
