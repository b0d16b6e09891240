"""The Delta log: which files make up the warehouse, and its format version."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from deltalake import DeltaTable, PostCommitHookProperties
from deltalake.exceptions import DeltaError, TableNotFoundError

from warehouse.errors import StoreError
from warehouse.home import Home, local_folder, resolve_home
from warehouse.store.delta.entries import LOG, checkpoint_path, entry_path, parse_entry
from warehouse.store.delta.schema import PARTITION, delta_schema, folder_of, table_of
from warehouse.store.errors import DamageError, explaining, gist
from warehouse.store.locations.storage import Storage, storage_at
from warehouse.store.tables import FORMAT_VERSION

VERSION_KEY = "benchhouse.formatVersion"
_SETTINGS = {
    VERSION_KEY: str(FORMAT_VERSION),
    # Every command lists the log and reads its last checkpoint, so both are kept short.
    "delta.logRetentionDuration": "interval 2 days",
    "delta.deletedFileRetentionDuration": "interval 1 days",
}


class Extent(NamedTuple):
    size: int
    rows: int


class Snapshot:
    """The warehouse as of one commit. Opening it writes nothing; `delta` is None until it has been created."""

    def __init__(self, home: Home = None) -> None:
        self.home = resolve_home(home)
        self.storage = storage_at(self.home)
        self.delta: DeltaTable | None = None
        self.version = -1
        self.active: dict[str, Extent] = {}
        self.refresh()

    def files(self, table: str) -> list[str]:
        return [path for path in self.active if table_of(path) == table]

    def refresh(self) -> None:
        """Moves on to the newest commit."""
        with explaining("open", self.home):
            self.storage.hold()
            if self.is_newest():
                return
            self.delta = self._load()
            if self.delta:
                check_format_version(_format_version(self.delta, self.storage.root), "warehouse", self.storage.root)
                self._check_entries(self.delta.version())
                self.version = self.delta.version()
                self.active = _active_files(self.delta)

    def open_for_writing(self) -> None:
        """Makes the warehouse unless it exists, and brings one of an older format up to this one."""
        if not self.delta:
            self._create()
        assert self.delta
        with explaining("upgrade", self.home):
            while _format_version(self.delta, self.storage.root) < FORMAT_VERSION:
                before = self.version
                try:
                    _upgrade_one_step(self.delta)
                except DeltaError:
                    # Another process may have been first.
                    if not self.storage.exists(entry_path(before + 1)):
                        raise
                self.refresh()
                self.storage.sync(entry_path(self.version))

    def _create(self) -> None:
        local_folder(self.home)
        with explaining("create", self.home):
            self.storage.require_exclusive_writes()
            try:
                create_log(self.storage)
            except DeltaError:
                # Another process may have been first.
                if not self.storage.exists(entry_path(0)):
                    raise
            self.storage.sync(entry_path(0))
            self.storage.sync(LOG)
        self.refresh()

    def is_newest(self) -> bool:
        # Asked in this order, the answer holds even while old entries are being removed.
        return (
            self.delta is not None
            and not self.storage.exists(entry_path(self.version + 1))
            and self.storage.exists(entry_path(self.version))
        )

    def _load(self) -> DeltaTable | None:
        if self.storage.is_local and Path(self.home).is_file():
            raise StoreError("a home is a folder, and this is a file", source=self.home, remedy="Use another --home.")
        if self.storage.is_local and (Path(self.home) / LOG).is_dir() and not self.storage.exists(LOG):
            remedy = "Give the folder above it as the home."
            raise StoreError("this is the Delta table inside a home, not a home", source=self.home, remedy=remedy)
        # Looked at before the log, which another process may be creating: it writes data only afterwards.
        has_data = not self.delta and self.storage.exists(folder_of("runs"))
        try:
            if self.delta:
                self.delta.update_incremental()
                return self.delta
            if not self.storage.is_local or self.storage.exists(LOG):
                with suppress(TableNotFoundError):
                    return DeltaTable(self.storage.root, storage_options=self.storage.delta_options)
        except (DeltaError, OSError) as error:
            if not self.storage.is_local or "denied" in str(error):
                raise
            raise DamageError(f"the log cannot be read: {gist(error)}", source=self.storage.url(LOG)) from error
        if has_data:
            raise DamageError("the log is missing", source=self.storage.url(LOG))
        return None

    def _check_entries(self, newest: int) -> None:
        """Only a disk can tear an entry: an object in a bucket appears whole."""
        for version in range(newest, self.version, -1) if self.storage.is_local else ():
            if self.storage.exists(checkpoint_path(version)):
                return
            if not parse_entry(self.storage.read(entry_path(version))):
                raise DamageError("this entry of the log is torn", source=self.storage.url(entry_path(version)))


def create_log(storage: Storage) -> None:
    DeltaTable.create(
        storage.root,
        delta_schema(),
        mode="ignore",
        partition_by=PARTITION,
        name="benchhouse",
        configuration=_SETTINGS,
        raise_if_key_not_exists=False,
        storage_options=storage.delta_options,
    )


def _active_files(delta: DeltaTable) -> dict[str, Extent]:
    added = delta.get_add_actions()
    columns = (added[name].to_pylist() for name in ("path", "size_bytes", "num_records"))
    return {path: Extent(size, rows or 0) for path, size, rows in sorted(zip(*columns, strict=True))}


def _upgrade_one_step(delta: DeltaTable) -> None:
    """Adds the missing columns to the log's schema or, once they are there, raises the format version."""
    known = {field.name for field in delta.schema().fields}
    hooks = PostCommitHookProperties(create_checkpoint=False, cleanup_expired_logs=False)
    if missing := [field for field in delta_schema().fields if field.name not in known]:
        delta.alter.add_columns(missing, post_commithook_properties=hooks)
    else:
        version = {VERSION_KEY: str(FORMAT_VERSION)}
        delta.alter.set_table_properties(version, raise_if_not_exists=False, post_commithook_properties=hooks)


def _format_version(delta: DeltaTable, root: str) -> int:
    version = delta.metadata().configuration.get(VERSION_KEY, "")
    if not version.isdecimal():
        raise StoreError("this Delta table is not a benchhouse warehouse", source=root, remedy="Use another --home.")
    return int(version)


def check_format_version(version: int, of_what: str, source: str) -> None:
    if version > FORMAT_VERSION:
        raise StoreError(
            f"the {of_what} has format version {version}, and this benchhouse reads up to version {FORMAT_VERSION}",
            source=source,
            remedy="Upgrade benchhouse.",
        )
