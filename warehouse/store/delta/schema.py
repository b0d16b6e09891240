"""The stored tables as one Delta table, partitioned by table name."""

import json
from functools import cache

from deltalake import Schema

from warehouse.store.tables import TABLES

PARTITION = "tbl"

_DELTA_TYPES: dict[str, object] = {
    "VARCHAR": "string",
    "BIGINT": "long",
    "DOUBLE": "double",
    "BOOLEAN": "boolean",
    "BLOB": "binary",
    "TIMESTAMPTZ": "timestamp",
    "MAP(VARCHAR, VARCHAR)": {"type": "map", "keyType": "string", "valueType": "string", "valueContainsNull": True},
}


def folder_of(table: str) -> str:
    return f"{PARTITION}={table}"


def table_of(path: str) -> str:
    return path.partition("/")[0].removeprefix(f"{PARTITION}=")


def _delta_type(column_type: str) -> object:
    if column_type.endswith("[]"):
        return {"type": "array", "elementType": _delta_type(column_type[:-2]), "containsNull": True}
    return _DELTA_TYPES[column_type]


@cache
def delta_schema() -> Schema:
    columns = {PARTITION: "VARCHAR"} | {name: kind for table in TABLES.values() for name, kind in table.items()}
    fields = [
        {"name": name, "type": _delta_type(kind), "nullable": True, "metadata": {}} for name, kind in columns.items()
    ]
    return Schema.from_json(json.dumps({"type": "struct", "fields": fields}))
