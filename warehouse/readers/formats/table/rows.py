"""The rows of a `table` file, whichever way it is written."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.errors import InputError
from warehouse.readers.formats.table import detection
from warehouse.readers.formats.table.cells import CellPacker, Cells
from warehouse.readers.input import limits
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.delimited import Row
from warehouse.readers.parsing.delimited_blocks import LINES_AT_ONCE, Block, delimited_blocks
from warehouse.readers.parsing.embedded_json import JsonObject, json_objects
from warehouse.readers.records import Diagnostic
from warehouse.readers.values import composed

Cell = TypeVar("Cell")


def read_cells(source: Source) -> Generator[Diagnostic, None, Cells]:
    packer = CellPacker()
    if detection.is_parquet(source):
        _pack_parquet(source, packer)
    elif detection.is_delimited(source):
        yield from _pack_delimited(source, packer)
    else:
        yield from _pack_json(source, packer)
    return packer.cells()


def _pack_delimited(source: Source, packer: CellPacker) -> Iterator[Diagnostic]:
    source.check_size()
    _check_row_count(source, sum(chunk.count(b"\n") for chunk in source.chunks()) - 1)
    checked: list[str] = []
    last: Row | None = None
    for found in delimited_blocks(source, detection.is_header, detection.HEADER_CELLS):
        if isinstance(found, Diagnostic):
            yield found
            continue
        if last:
            packer.add_row(_by_name(last.cells), last.line, last.delimiter)
        if isinstance(found, Block):
            packer.add_columns(_by_name(found.columns), found.lines, found.delimiter)
        elif list(found.cells) != checked:
            _check_columns(source, checked := list(found.cells), found.line)
        last = None if isinstance(found, Block) else found
        _check_row_count(source, packer.row_count + bool(last))
    if not last:
        return
    cells = _by_name(last.cells)
    if last.line == source.unfinished_line:
        if (column := list(cells)[-1]) != "unit":
            yield Diagnostic(f"the last line has no line end, so its {column} may be cut off", last.line)
        elif _is_cut(composed(cells["unit"]), {setup.unit or "" for setup in packer.setups}):
            yield Diagnostic("the last line is cut off in its unit; skipped", last.line)
            return
    packer.add_row(cells, last.line, last.delimiter)


def _is_cut(unit: str, above: set[str]) -> bool:
    longer = {"ms", "us", "µs", "μs", "ns", "ps", *above} - {unit}
    return unit not in above and any(whole.startswith(unit) for whole in longer)


def _pack_json(source: Source, packer: CellPacker) -> Iterator[Diagnostic]:
    for found in json_objects(source, detection.CUES):
        if not isinstance(found, JsonObject):
            yield found
            continue
        is_row = not _by_name(found.value).keys().isdisjoint(detection.REQUIRED)
        for cells in detection.json_rows(found.value) or ([found.value] if is_row else []):
            packer.add_row(_by_name(cells), found.line)
        _check_row_count(source, packer.row_count)


def _pack_parquet(source: Source, packer: CellPacker) -> None:
    source.check_size()
    try:
        file = pq.ParquetFile(pa.BufferReader(b"".join(source.blocks())))
        _check_columns(source, file.schema_arrow.names, None)
        # Parquet stores a million equal rows in a few bytes.
        _check_row_count(source, file.metadata.num_rows)
        for batch in filter(len, file.iter_batches(LINES_AT_ONCE)):
            names = [name for name in batch.column_names if not name.startswith("__index_level_")]
            first = packer.row_count + 1
            packer.add_columns(
                _by_name({name: _decoded(batch[name]) for name in names}), range(first, first + len(batch))
            )
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"cannot read the Parquet: {error}", source=source.name, remedy="Write it again.") from error


def _decoded(column: pa.Array) -> pa.Array:
    # Text that is not UTF-8 must not get into the warehouse.
    column.validate(full=True)
    if pa.types.is_dictionary(column.type):
        return column.dictionary_decode()
    if pa.types.is_timestamp(column.type):
        return column.cast(pa.timestamp("us", column.type.tz), safe=False)
    return column


def _by_name(cells: Mapping[str, Cell]) -> dict[str, Cell]:
    return {name.strip().lower(): cell for name, cell in cells.items()}


def _check_columns(source: Source, columns: Sequence[str], line: int | None) -> None:
    names = [column.lower() for column in columns]
    if missing := [column for column in detection.REQUIRED if column not in names]:
        cause = f"the table has no column {' or '.join(missing)}"
    elif len(set(names)) < len(names):
        cause = "two columns have the same name"
    else:
        return
    raise InputError(cause, source=source.name, line=line, remedy="A table needs one each of benchmark, value, unit.")


def _check_row_count(source: Source, count: int) -> None:
    if count > limits.TABLE_ROWS:
        cause = f"it has more than {limits.TABLE_ROWS:,} rows, which is the limit"
        raise InputError(cause, source=source.name, remedy="Split it.")
