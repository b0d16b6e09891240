"""The INSERT lines that llama.cpp's tools print. They are parsed and never run: their quotes are not escaped."""

import re
from collections.abc import Iterator

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.delimited import Row
from warehouse.readers.records import Diagnostic

_INSERT = re.compile(r"INSERT INTO \w+ \(([\w, ]*+)(?:\) VALUES \('(.*)'\);)?")


def inserted_rows(source: Source, column: str) -> Iterator[Row | Diagnostic]:
    """A row for each statement that has this column."""
    is_ours = False
    for number, line in source.lines([column, "INSERT INTO"]):
        if not (insert := _INSERT.search(line)):
            continue
        names = [name.strip() for name in insert[1].split(",")]
        # A statement cut before the column is taken to be like the one above.
        is_ours = column in names or (is_ours and insert[2] is None)
        values = (insert[2] or "").split("', '")
        if is_ours and insert[2] is not None and len(values) == len(names):
            yield Row(dict(zip(names, values, strict=True)), number, ",")
        elif is_ours:
            yield Diagnostic("this INSERT is cut off, or its values do not match its columns; skipped", number)
