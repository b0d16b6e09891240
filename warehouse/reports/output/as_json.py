"""One array of objects. NaN and infinity, which JSON lacks, become null."""

import json
import math
from collections.abc import Iterator, Sequence
from datetime import date, time
from decimal import Decimal
from typing import Any

from warehouse.reports.output import Batches
from warehouse.reports.text import cell_text


def plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.isoformat() if isinstance(value, date | time) else cell_text(value)


def _distinct(columns: Sequence[str]) -> list[str]:
    """An object has each key once, so a second column `a` becomes `a_1`."""
    keys: list[str] = []
    for name in columns:
        key, number = name, 0
        while key in keys or (number and key in columns):
            number += 1
            key = f"{name}_{number}"
        keys.append(key)
    return keys


def pieces(columns: Sequence[str], batches: Batches) -> Iterator[str]:
    keys, separator = _distinct(columns), ""
    yield "["
    for batch in filter(None, batches):
        yield separator + ",\n ".join(json.dumps(dict(zip(keys, map(plain, row), strict=True))) for row in batch)
        separator = ",\n "
    yield "]\n"
