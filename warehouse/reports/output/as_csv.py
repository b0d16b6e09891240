"""CSV with numbers in full, and maps and lists as JSON."""

import json
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from warehouse.reports.output import Batches
from warehouse.reports.output.as_json import plain

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")
# More than the csv module quotes: a spreadsheet may also split at a lone CR, a tab or a semicolon.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def _cell(value: Any) -> str:
    if value is None or type(value) in (int, float):
        return "" if value is None else repr(value)
    if isinstance(value, Decimal):
        return f"{value:f}"
    value = plain(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # A spreadsheet would run this as a formula; the apostrophe marks it as text.
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _line(row: Sequence[Any]) -> str:
    # Readers skip a blank line.
    return (",".join(map(_cell, row)) or '""') + "\n"


def pieces(columns: Sequence[str], batches: Batches) -> Iterator[str]:
    yield _line(columns)
    for batch in batches:
        yield "".join(map(_line, batch))
