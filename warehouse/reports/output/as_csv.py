"""CSV with numbers in full, and maps and lists as JSON."""

import csv
import io
import json
import re
from typing import Any

from warehouse.reports.output.as_json import plain
from warehouse.rows import Rows

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")


def _cell(value: Any) -> Any:
    value = plain(value)
    if isinstance(value, dict | list | bool):
        return json.dumps(value, ensure_ascii=False)
    # A spreadsheet would run this as a formula; the apostrophe marks it as text.
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def render(rows: Rows) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in (rows.columns, *rows.values))
    return text.getvalue()
