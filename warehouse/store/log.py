"""The Delta log: which files make up the warehouse, and its format version."""

import json
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from deltalake import DeltaTable, Schema
from deltalake.exceptions import DeltaError, TableNotFoundError

from warehouse.errors import StoreError
from warehouse.home import Home, local_folder, resolve_home
from warehouse.store.tables import FORMAT_VERSION, TABLES

PARTITION = "tbl"
VERSION_KEY = "benchhouse.formatVersion"

_DELTA_TYPES: dict[str, object] = {
    "VARCHAR": "string",
    "BIGINT": "long",
    "DOUBLE": "double",
    "BOOLEAN": "boolean",
    "BLOB": "binary",
    "TIMESTAMPTZ": "timestamp",
    "MAP(VARCHAR, VARCHAR)": {"type": "map", "keyType": "string", "valueType": "string", "valueContainsNull": True},
}


def _delta_type(column_type: str) -> object:
    if column_type.endswith("[]"):
        return {"type": "array", "elementType": _delta_type(column_type[:-2]), "containsNull": True}
    return _DELTA_TYPES[column_type]


def delta_schema() -> Schema:
    columns = {PARTITION: "VARCHAR"} | {name: kind for table in TABLES.values() for name, kind in table.items()}
    fields = [
        {"name": name, "type": _delta_type(kind), "nullable": True, "metadata": {}} for name, kind in columns.items()
    ]
    return Schema.from_json(json.dumps({"type": "struct", "fields": fields}))


@dataclass(frozen=True)
class Snapshot:
    """The warehouse as of one commit. `delta` is None until something has landed."""

    root: Path
    delta: DeltaTable | None

    def files(self) -> dict[str, list[str]]:
        by_table: dict[str, list[str]] = {table: [] for table in TABLES}
        for uri in self.delta.file_uris() if self.delta else []:
            *_, partition, name = uri.split("/")
            table = unquote(partition).removeprefix(f"{PARTITION}=")
            by_table.setdefault(table, []).append(str(self.root / f"{PARTITION}={table}" / name))
        return by_table


def open_snapshot(home: Home = None, *, create: bool = False) -> Snapshot:
    """The newest state of the warehouse. Nothing is written unless `create` is set."""
    root = Path(local_folder(home) if create else resolve_home(home)) / "warehouse"
    try:
        delta = _load(root) or (_create(root) if create else None)
    except (DeltaError, OSError) as error:
        raise StoreError(
            f"cannot open the warehouse: {error}", source=str(root), remedy="Check the folder and its permissions."
        ) from error
    if delta:
        _check_version(delta, root)
    return Snapshot(root, delta)


def _load(root: Path) -> DeltaTable | None:
    if not (root / "_delta_log").is_dir():
        return None
    try:
        return DeltaTable(root)
    except TableNotFoundError:
        return None


def _create(root: Path) -> DeltaTable:
    try:
        return DeltaTable.create(
            root,
            delta_schema(),
            mode="ignore",
            partition_by=PARTITION,
            name="benchhouse",
            configuration={VERSION_KEY: str(FORMAT_VERSION)},
            raise_if_key_not_exists=False,
        )
    except DeltaError:
        # Another process created it first.
        return DeltaTable(root)


def _check_version(delta: DeltaTable, root: Path) -> None:
    version = delta.metadata().configuration.get(VERSION_KEY, "")
    if not version.isdigit():
        raise StoreError(
            "this Delta table is not a benchhouse warehouse", source=str(root), remedy="Use another --home."
        )
    if int(version) > FORMAT_VERSION:
        raise StoreError(
            f"the warehouse has format version {version}, and this benchhouse reads up to version {FORMAT_VERSION}",
            source=str(root),
            remedy="Upgrade benchhouse.",
        )
