"""Erases forgotten and pruned rows from the files that a merge or a removal has replaced.

Such a file stays for a day, since a reader in another tool may still list it. It is written again under its own name,
so that reader goes on, and only misses the rows that were meant to go.
"""

import os
import uuid
from collections.abc import Collection
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.store.delta.change import scratch_folder
from warehouse.store.delta.copying import row_groups
from warehouse.store.delta.log import Snapshot
from warehouse.store.delta.manifests import all_manifests
from warehouse.store.delta.parquet import TableFile
from warehouse.store.delta.schema import table_of
from warehouse.store.errors import explaining
from warehouse.store.locations.storage import Storage
from warehouse.store.tables import RUN_TABLES


def erase_removed_rows(snapshot: Snapshot) -> list[int]:
    """Gives the bytes freed in each file that held such rows. The warehouse must be a folder."""
    storage = snapshot.storage
    with explaining("clean up", snapshot.home):
        manifests = [manifest for _, manifest in all_manifests(storage)]
        snapshot.refresh()
        listed = {file.path: set(file.run_ids) for manifest in manifests for file in manifest.added}
        replaced = {path for manifest in manifests for path in manifest.retired} - snapshot.active.keys()
        freed = []
        for table in RUN_TABLES:
            if old := [path for path in replaced if table_of(path) == table and storage.exists(path)]:
                present = {run for path in snapshot.files(table) for run in listed.get(path) or _runs_in(storage, path)}
                # A file that was erased before is still listed with the runs that it had.
                suspects = (path for path in old if path not in listed or listed[path] - present)
                freed += [
                    _keep_only(storage, path, present) for path in suspects if _has_others(storage, path, present)
                ]
    return freed


def _runs_in(storage: Storage, path: str) -> set[str]:
    with storage.open(path) as file:
        return set(pq.ParquetFile(file).read(["run_id"])["run_id"].cast(pa.string()).unique().to_pylist())


def _has_others(storage: Storage, path: str, run_ids: set[str]) -> bool:
    try:
        return not _runs_in(storage, path) <= run_ids
    except (OSError, pa.ArrowException):
        return True


def _keep_only(storage: Storage, path: str, run_ids: Collection[str]) -> int:
    """A file that is damaged, or that a full disk has no room to copy, is deleted."""
    target, file = Path(storage.url(path)), None
    size = target.stat().st_size
    try:
        file = TableFile(table_of(path), scratch_folder(storage.home) / f"{uuid.uuid4().hex}.parquet")
        with target.open("rb") as content:
            for rows in row_groups(content, file.table, run_ids, wanted=True):
                file.write(rows)
        file.close()
        kept = file.path.stat().st_size
        _stretch(file.path, size)
        storage.publish(file.path, path)
        return max(0, size - kept)
    except (OSError, pa.ArrowException):
        storage.delete(path)
        return size
    finally:
        if file:
            file.discard()


def _stretch(path: Path, size: int) -> None:
    """Delta readers look for the footer by the size in the log. A hole before the footer takes no room on the disk."""
    with path.open("r+b") as file:
        if file.seek(-8, os.SEEK_END) + 8 < size:
            start = file.seek(-8 - int.from_bytes(file.read(4), "little"), os.SEEK_END)
            footer = file.read()
            file.truncate(start)
            file.seek(size - len(footer))
            file.write(footer)
