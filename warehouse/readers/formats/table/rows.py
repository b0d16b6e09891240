"""The rows of a `table` file, whichever way it is written."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from warehouse.errors import InputError
from warehouse.readers.input import limits
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.delimited import delimited_rows, has_header
from warehouse.readers.parsing.embedded_json import JsonObject, json_objects
from warehouse.readers.records import Diagnostic, Setting
from warehouse.readers.values import spelt

REQUIRED = ("benchmark", "value", "unit")
COLUMNS = (*REQUIRED, "metric", "higher_is_better", "commit", "time", "backend", "host", "device", "label")
CUES = ("benchmark", "Benchmark", "BENCHMARK")
PARQUET_MAGIC = "PAR1"

_JSON_NAME = re.compile(r'"benchmark"\s*:\s*["\d]', re.IGNORECASE)


@dataclass(frozen=True)
class TableRow:
    """Cells by lower-case column name. `delimiter` is None where cells have types of their own."""

    cells: Mapping[str, Setting]
    line: int
    delimiter: str | None = None

    def text(self, column: str) -> str | None:
        cell = self.cells.get(column)
        return None if cell is None else spelt(cell)


def _is_header(names: Sequence[str]) -> bool:
    return "benchmark" in names and ("value" in names or "unit" in names)


def _is_parquet(source: Source) -> bool:
    return source.head.startswith(PARQUET_MAGIC)


def _is_json(source: Source) -> bool:
    quoted = [f'"{key}"' for key in CUES]
    return any(_JSON_NAME.search(line) for line in source.lines_with(quoted)) and any(
        isinstance(found, JsonObject) and _json_rows(found.value) for found in json_objects(source, CUES, quoted)
    )


def detect(source: Source) -> bool:
    return _is_parquet(source) or has_header(source, _is_header, CUES) or _is_json(source)


def read(source: Source) -> Iterator[TableRow | Diagnostic]:
    if _is_parquet(source):
        yield from _parquet(source)
    elif has_header(source, _is_header, CUES):
        source.check_size()
        check_row_count(source, sum(chunk.count(b"\n") for chunk in source.chunks()) - 1)
        checked: list[str] = []
        for row in delimited_rows(source, _is_header):
            if isinstance(row, Diagnostic):
                yield row
                continue
            if list(row.cells) != checked:
                _check_columns(source, checked := list(row.cells), row.line)
            yield TableRow({name.lower(): cell or None for name, cell in row.cells.items()}, row.line, row.delimiter)
    else:
        for found in json_objects(source, CUES):
            if not isinstance(found, JsonObject):
                yield found
            elif rows := _json_rows(found.value):
                yield from (_row(cells, found.line) for cells in rows)
            elif any(key.strip().lower() in REQUIRED for key in found.value):
                yield _row(found.value, found.line)


def _json_rows(value: dict[str, Any]) -> list[dict[str, Any]]:
    """The object itself, or the rows that it wraps in a list."""
    wrapped = [item for items in value.values() if isinstance(items, list) for item in items if isinstance(item, dict)]
    for candidates in ([value], wrapped):
        if any(_is_header([key.strip().lower() for key in row]) for row in candidates):
            return candidates
    return []


def _check_columns(source: Source, columns: Sequence[str], line: int | None) -> None:
    names = [column.lower() for column in columns]
    if missing := [column for column in REQUIRED if column not in names]:
        cause = f"the table has no column {' or '.join(missing)}"
    elif len(set(names)) < len(names):
        cause = "two columns have the same name"
    else:
        return
    raise InputError(cause, source=source.name, line=line, remedy="A table needs one each of benchmark, value, unit.")


def check_row_count(source: Source, count: int) -> None:
    if count > limits.TABLE_ROWS:
        cause = f"it has more than {limits.TABLE_ROWS:,} rows, which is the limit"
        raise InputError(cause, source=source.name, remedy="Split it.")


def _parquet(source: Source) -> Iterator[TableRow]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    source.check_size()
    try:
        file = pq.ParquetFile(pa.BufferReader(b"".join(source.blocks())))
        _check_columns(source, file.schema_arrow.names, None)
        # Parquet stores a million equal rows in a few bytes.
        check_row_count(source, file.metadata.num_rows)
        table = file.read()
        columns = [name for name in table.column_names if not name.startswith("__index_level_")]
        for name in columns:
            if pa.types.is_timestamp(kind := table[name].type):
                in_microseconds = table[name].cast(pa.timestamp("us", kind.tz), safe=False)
                table = table.set_column(table.column_names.index(name), name, in_microseconds)
        rows = table.select(columns).to_pylist()
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"cannot read the Parquet: {error}", source=source.name, remedy="Write it again.") from error
    for number, cells in enumerate(rows, 1):
        yield _row(cells, number)


def _row(cells: Mapping[str, Any], line: int) -> TableRow:
    named = {key.strip().lower(): _cell(cell) for key, cell in cells.items()}
    # Data frames write a missing cell as NaN.
    empty = {key for key, cell in named.items() if key != "value" and isinstance(cell, float) and math.isnan(cell)}
    return TableRow({key: cell for key, cell in named.items() if key not in empty}, line)


def _cell(cell: object) -> Setting:
    if isinstance(cell, bytes):
        cell = cell.decode(errors="replace")
    if isinstance(cell, str):
        return cell.strip() or None
    if isinstance(cell, Decimal):
        return float(cell)
    if isinstance(cell, date):
        return cell.isoformat()
    return cell if cell is None or isinstance(cell, int | float) else json.dumps(cell, sort_keys=True, default=str)
