"""Rows as text: one module a format, each with `render(rows) -> str`."""

import importlib
from enum import StrEnum

from warehouse.rows import Rows


class Format(StrEnum):
    TABLE = "table"
    MD = "md"
    CSV = "csv"
    JSON = "json"


def render(rows: Rows, format: Format) -> str:
    text: str = importlib.import_module(f"{__name__}.as_{format}").render(rows)
    return text
