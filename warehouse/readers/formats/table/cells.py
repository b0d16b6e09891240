"""A table's cells, packed so that millions of rows fit into memory."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warehouse.readers.formats.table.detection import COLUMNS
from warehouse.readers.parsing.grouping import Codes, Numbering, combinations, distinct, first_rows, offsets_of
from warehouse.readers.records import Setting
from warehouse.readers.values import composed, spelt

_ROWS_AT_ONCE = 20_000
_SCHEMA = pa.schema(
    {
        "line": pa.int64(),
        "benchmark": pa.large_string(),
        # A value is one of these two, or missing.
        "written": pa.large_string(),
        "number": pa.float64(),
        "setup": pa.int32(),
        "params": pa.large_list(pa.int32()),
    }
)


class Setup(NamedTuple):
    """The cells of a row that say what its value is and which run it is of. `delimiter` is None outside CSV."""

    unit: str | None
    metric: str | None
    higher_is_better: str | None
    commit: str | None
    time: str | None
    backend: str | None
    host: str | None
    device: str | None
    label: str | None
    delimiter: str | None


_SETUP_COLUMNS = Setup._fields[:-1]


@dataclass(frozen=True)
class Cells:
    """Each of `rows` has the number of one of `setups`, and those of some `settings`, sorted by their keys."""

    rows: pa.Table
    setups: list[Setup]
    settings: list[tuple[str, str]]


class CellPacker:
    """Takes rows one by one or as columns. Their names are trimmed and in lower case."""

    def __init__(self) -> None:
        self.row_count = 0
        self.setups: Numbering[Setup] = Numbering()
        self._settings: Numbering[tuple[str, str]] = Numbering()
        self._waiting: list[tuple[Any, ...]] = []
        self._packed = [_SCHEMA.empty_table()]

    def add_row(self, cells: Mapping[str, Any], line: int, delimiter: str | None = None) -> None:
        texts = {composed(name): text for name, cell in cells.items() if name != "value" and (text := _text(cell))}
        setup = self.setups[Setup._make([*map(texts.get, _SETUP_COLUMNS), delimiter])]
        params = [self._settings[setting] for setting in sorted(texts.items()) if setting[0] not in COLUMNS]
        self._waiting.append((line, texts.get("benchmark"), *_value(cells.get("value")), setup, params))
        self.row_count += 1
        if len(self._waiting) == _ROWS_AT_ONCE:
            self._pack()

    def add_columns(self, columns: Mapping[str, pa.Array], lines: Sequence[int], delimiter: str | None = None) -> None:
        self._pack()
        others = {composed(name): _texts(columns[name]) for name in columns if name not in ("benchmark", "value")}
        params = {name: others[name] for name in sorted(others) if name not in COLUMNS}
        setups = self._setups_of({name: others[name] for name in _SETUP_COLUMNS if name in others}, delimiter)
        packed = [_names(columns["benchmark"]), *_values(columns["value"]), setups, self._params_of(params, len(lines))]
        self._packed.append(pa.table([np.array(lines, np.int64), *packed], _SCHEMA.names).cast(_SCHEMA))
        self.row_count += len(lines)

    def cells(self) -> Cells:
        self._pack()
        rows, self._packed = pa.concat_tables(self._packed), []
        return Cells(rows.combine_chunks(), list(self.setups), list(self._settings))

    def _pack(self) -> None:
        if self._waiting:
            self._packed.append(pa.table(list(zip(*self._waiting, strict=True)), schema=_SCHEMA))
            self._waiting = []

    def _setups_of(self, columns: Mapping[str, tuple[list[str | None], Codes]], delimiter: str | None) -> Codes:
        codes = combinations(*(codes for _, codes in columns.values()))
        rows = ({name: texts[own[row]] for name, (texts, own) in columns.items()} for row in first_rows(codes))
        return np.array([self.setups[Setup._make([*map(row.get, _SETUP_COLUMNS), delimiter])] for row in rows])[codes]

    def _params_of(self, columns: Mapping[str, tuple[list[str | None], Codes]], row_count: int) -> pa.Array:
        numbers = np.empty((row_count, len(columns)), np.int32)
        for index, (name, (texts, codes)) in enumerate(columns.items()):
            numbers[:, index] = np.array([self._settings[name, text] if text else -1 for text in texts])[codes]
        is_set = numbers >= 0
        return pa.LargeListArray.from_arrays(offsets_of(is_set.sum(axis=1)), numbers[is_set])


def _plain(cell: object) -> Setting:
    if isinstance(cell, bytes):
        cell = cell.decode(errors="replace")
    if isinstance(cell, str):
        return cell.strip() or None
    if isinstance(cell, Decimal):
        return float(cell)
    if isinstance(cell, date):
        return cell.isoformat()
    return cell if cell is None or isinstance(cell, int | float) else json.dumps(cell, sort_keys=True, default=str)


def _text(cell: object) -> str | None:
    cell = _plain(cell)
    # Data frames write a missing cell as NaN.
    return None if cell is None or (isinstance(cell, float) and math.isnan(cell)) else spelt(cell)


def _value(cell: object) -> tuple[str | None, float | None]:
    cell = _plain(cell)
    if isinstance(cell, float) or (type(cell) is int and abs(cell) < 2**63):
        return None, float(cell)
    return None if cell is None else spelt(cell), None


def _is_text(column: pa.Array) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def _trimmed(column: pa.Array) -> pa.Array:
    trimmed = pc.utf8_trim_whitespace(column)
    return pc.if_else(pc.equal(pc.binary_length(trimmed), 0), pa.scalar(None, column.type), trimmed)


def _texts(column: pa.Array) -> tuple[list[str | None], Codes]:
    """The column's distinct texts, and which each row has."""
    is_simple = _is_text(column) or pa.types.is_primitive(column.type)
    cells, codes = distinct(column) if is_simple else (column, np.arange(len(column)))
    return list(map(_text, cells.to_pylist())), codes


def _names(column: pa.Array) -> pa.Array:
    if _is_text(column) and pc.all(pc.string_is_ascii(column)).as_py():
        return _trimmed(column)
    texts, codes = _texts(column)
    return pa.array(texts, pa.large_string()).take(codes)


def _values(column: pa.Array) -> tuple[pa.Array, pa.Array]:
    if _is_text(column):
        return _trimmed(column), pa.nulls(len(column), pa.float64())
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return pa.nulls(len(column), pa.large_string()), column.cast(pa.float64(), safe=False)
    written, numbers = zip(*map(_value, column.to_pylist()), strict=True)
    return pa.array(written, pa.large_string()), pa.array(numbers, pa.float64())
