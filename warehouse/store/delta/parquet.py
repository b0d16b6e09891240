"""Writes one table's rows to one Parquet file."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.store.tables import RUN_TABLES, TABLES
from warehouse.store.tables.profiles import DICTIONARY_COLUMNS, WRITER_OPTIONS

# Of rows in memory. A query about one run reads the row groups that hold it, so they are kept small.
ROW_GROUP_BYTES = 8 << 20

_ARROW_TYPES = {
    "VARCHAR": pa.large_string(),
    "BIGINT": pa.int64(),
    "DOUBLE": pa.float64(),
    "BOOLEAN": pa.bool_(),
    "BLOB": pa.large_binary(),
    "TIMESTAMPTZ": pa.timestamp("us", "UTC"),
    "MAP(VARCHAR, VARCHAR)": pa.map_(pa.string(), pa.string()),
}

# Arrow data, or rows as dictionaries.
Batch: TypeAlias = pa.Table | Sequence[Mapping[str, Any]]


def _arrow_type(column_type: str) -> pa.DataType:
    return pa.list_(_arrow_type(column_type[:-2])) if column_type.endswith("[]") else _ARROW_TYPES[column_type]


@cache
def _arrow_schema(table: str) -> pa.Schema:
    coded = DICTIONARY_COLUMNS.get(table, ())
    dictionary = pa.dictionary(pa.uint32(), pa.large_string())
    return pa.schema((name, dictionary if name in coded else _arrow_type(kind)) for name, kind in TABLES[table].items())


def conformed(rows: pa.Table, table: str) -> pa.Table:
    """The table's columns, in its types. Those that the rows lack are NULL, and others are left out."""
    schema = _arrow_schema(table)
    columns = [
        rows[field.name].cast(field.type) if field.name in rows.column_names else pa.nulls(len(rows), field.type)
        for field in schema
    ]
    return pa.Table.from_arrays(columns, schema=schema)


class TableFile:
    def __init__(self, table: str, path: Path) -> None:
        self.table = table
        self.path = path
        self.row_count = 0
        self.run_ids: set[str] = set()
        self._schema = _arrow_schema(table)
        self._waiting: list[pa.Table] = []
        self._waiting_bytes = 0
        options: dict[str, object] = {
            "write_statistics": [name for name, kind in TABLES[table].items() if kind != "BLOB"]
        }
        options |= WRITER_OPTIONS.get(table, {})
        try:
            self._writer = pq.ParquetWriter(path, self._schema, compression="zstd", store_schema=False, **options)
        except OSError:
            path.unlink(missing_ok=True)
            raise

    def write(self, batch: Batch) -> None:
        """Columns that the batch lacks are NULL."""
        rows = self._conform(batch) if isinstance(batch, pa.Table) else pa.Table.from_pylist(batch, self._schema)
        self.row_count += rows.num_rows
        if self.table in RUN_TABLES:
            self.run_ids.update(rows["run_id"].unique().drop_null().to_pylist())
        self._waiting.append(rows)
        self._waiting_bytes += rows.nbytes
        if self._waiting_bytes >= ROW_GROUP_BYTES:
            self._flush()

    def close(self) -> None:
        self._flush()
        self._writer.close()

    def discard(self) -> None:
        with suppress(OSError, pa.ArrowException):
            self._writer.close()
        # Or it would try again, noisily, when it is collected.
        self._writer.is_open = False
        self.path.unlink(missing_ok=True)

    def _flush(self) -> None:
        if self._waiting:
            # The writer gives up on a dictionary that changes within a row group.
            self._writer.write_table(pa.concat_tables(self._waiting).unify_dictionaries())
        self._waiting, self._waiting_bytes = [], 0

    def _conform(self, batch: pa.Table) -> pa.Table:
        if unknown := set(batch.column_names) - set(self._schema.names):
            raise ValueError(f"no such columns in the store: {sorted(unknown)}")
        return conformed(batch, self.table)
