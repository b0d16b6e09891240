"""Deletes files that the log no longer names, once no reader or writer can still want them."""

import shutil
import time
from contextlib import suppress
from datetime import timedelta

from warehouse.home import local_folder
from warehouse.store.delta.change import scratch_folder
from warehouse.store.delta.log import Snapshot
from warehouse.store.delta.manifests import MANIFESTS, commit_of, read_manifest
from warehouse.store.delta.schema import folder_of
from warehouse.store.errors import explaining
from warehouse.store.tables import TABLES

GRACE = timedelta(days=1)
# A notebook may stay open over a weekend, and a server for ever.
GRACE_WHILE_OPEN = timedelta(days=7)
INTERVAL = timedelta(hours=1)


def is_open_elsewhere(snapshot: Snapshot) -> bool:
    """Whether another benchhouse on this machine is reading the folder. Other tools' readers cannot be known."""
    return snapshot.storage.is_local and snapshot.storage.has_other_readers()


def grace_for_readers(snapshot: Snapshot) -> timedelta:
    """How long replaced files stay for those who may still be reading them."""
    return GRACE_WHILE_OPEN if is_open_elsewhere(snapshot) else GRACE


def clean_up(snapshot: Snapshot, grace: timedelta = GRACE) -> list[int]:
    """Deletes the files retired longer ago than `grace`, and gives their sizes.

    Files that no commit has named may belong to a writer at work, so they always get the whole of GRACE.
    """
    if not snapshot.delta:
        return []
    storage, now = snapshot.storage, time.time()
    abandoned_before = now - GRACE.total_seconds()
    with explaining("clean up", snapshot.home):
        # Commits go on meanwhile. What the log names before or after the listing stays.
        active = set(snapshot.active)
        written = storage.listing(MANIFESTS)
        manifests = {path: read_manifest(storage, commit_of(path)) for path in written}
        files = {path: listed for table in TABLES for path, listed in storage.listing(folder_of(table)).items()}
        snapshot.refresh()
        active.update(snapshot.active)

        retired_at: dict[str, float] = {}
        for path, manifest in manifests.items():
            for retired in manifest.retired if manifest else ():
                retired_at[retired] = max(retired_at.get(retired, 0), written[path].modified)
        unwanted = {
            path
            for path in files.keys() - active
            if (
                retired_at[path] <= now - grace.total_seconds()
                if path in retired_at
                else files[path].modified < abandoned_before
            )
        }
        for path in unwanted:
            storage.delete(path)

        remaining = (files.keys() - unwanted) | active
        in_use = {commit_of(path) for path in remaining}
        for path, manifest in manifests.items():
            if commit_of(path) not in in_use and remaining.isdisjoint(manifest.retired if manifest else ()):
                storage.delete(path)
        _clear_scratch(snapshot.home, abandoned_before)
        snapshot.delta.cleanup_metadata()
    return [files[path].size for path in unwanted]


def clean_up_if_due(snapshot: Snapshot) -> None:
    stamp = local_folder(snapshot.home) / "cleaned"
    if not stamp.exists() or time.time() - stamp.stat().st_mtime > INTERVAL.total_seconds():
        stamp.touch()
        clean_up(snapshot, grace_for_readers(snapshot))


def _clear_scratch(home: str, before: float) -> None:
    for path in scratch_folder(home).iterdir():
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < before:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
