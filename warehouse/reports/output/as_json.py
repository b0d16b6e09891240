"""One array of objects. NaN and infinity, which JSON lacks, become null."""

import json
import math
from datetime import date, time
from decimal import Decimal
from typing import Any

from warehouse.reports.text import cell_text
from warehouse.rows import Rows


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


def render(rows: Rows) -> str:
    return "[" + ",\n ".join(json.dumps(plain(row)) for row in rows) + "]\n"
