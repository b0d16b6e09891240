"""CSV with numbers in full, and maps and lists as JSON."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain
from types import SimpleNamespace
from typing import Any

from warehouse.reports.output import Batches
from warehouse.reports.output.as_json import plain

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")
# The csv module quotes a cell that has any of these, and a spreadsheet may split at each of them.
_TERMINATOR = ";\t\r\n"


def _cell(value: Any) -> str:
    if value is None or type(value) in (int, float):
        return "" if value is None else repr(value)
    if isinstance(value, Decimal):
        return f"{value:f}"
    value = plain(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # A spreadsheet would run this as a formula; the apostrophe marks it as text.
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def pieces(columns: Sequence[str], batches: Batches) -> Iterator[str]:
    # `writerow` returns what `write` does.
    lines = SimpleNamespace(write=lambda line: line.removesuffix(_TERMINATOR) + "\n")
    writer = csv.writer(lines, lineterminator=_TERMINATOR)
    for batch in chain([[columns]], batches):
        yield "".join(writer.writerow(map(_cell, row)) for row in batch)
