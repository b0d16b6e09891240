"""Writes one table's rows to one Parquet file."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.store.tables import TABLES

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


def arrow_schema(table: str) -> pa.Schema:
    return pa.schema([(name, _arrow_type(kind)) for name, kind in TABLES[table].items()])


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class TableFile:
    def __init__(self, table: str, path: Path) -> None:
        self.path = path
        self.row_count = 0
        self._schema = arrow_schema(table)
        path.parent.mkdir(parents=True, exist_ok=True)
        self._writer = pq.ParquetWriter(path, self._schema, compression="zstd", store_schema=False)

    def write(self, batch: Batch) -> None:
        """Columns that the batch lacks are NULL."""
        rows = self._conform(batch) if isinstance(batch, pa.Table) else pa.Table.from_pylist(batch, self._schema)
        self._writer.write_table(rows)
        self.row_count += rows.num_rows

    def close(self) -> None:
        self._writer.close()

    def _conform(self, batch: pa.Table) -> pa.Table:
        if unknown := set(batch.column_names) - set(self._schema.names):
            raise ValueError(f"no such columns in the store: {sorted(unknown)}")
        columns = [
            batch[field.name].cast(field.type) if field.name in batch.column_names else pa.nulls(len(batch), field.type)
            for field in self._schema
        ]
        return pa.Table.from_arrays(columns, schema=self._schema)
