"""Merges small files: a query pays for every file that it opens."""

import logging
from collections.abc import Callable
from contextlib import closing

from warehouse.errors import BenchhouseError
from warehouse.home import local_folder
from warehouse.store.delta.change import Change
from warehouse.store.delta.log import Snapshot
from warehouse.store.errors import explaining
from warehouse.store.tables import TABLES
from warehouse.store.upkeep.cleanup import clean_up_if_due

# A merged file stays small enough to be sorted in memory, and for `forget` to rewrite in a second.
FILE_BYTES = 16 << 20
FILE_ROWS = 1_000_000
# A landing compacts when one table has this many small files.
DUE_AT_FILES = 20
LOCK = "compact.lock"


def compact(snapshot: Snapshot, on_progress: Callable[[float], None] = lambda share: None) -> None:
    """Merges all small files, a commit for each merged file."""
    from filelock import FileLock

    if not snapshot.delta:
        return
    with explaining("compact", snapshot.home), FileLock(local_folder(snapshot.home) / LOCK):
        snapshot.refresh()
        groups = [group for table in TABLES for group in _packed(_small_files(snapshot, table))]
        for done, group in enumerate(groups, 1):
            _merge(snapshot, [group])
            on_progress(done / len(groups))


def compact_if_due(snapshot: Snapshot) -> None:
    """Does a bounded amount of work, unless another process is at it. It never fails: the runs have landed."""
    try:
        snapshot.refresh()
        if all(len(_small_files(snapshot, table)) < DUE_AT_FILES for table in TABLES):
            return
        from filelock import FileLock, Timeout

        try:
            with FileLock(local_folder(snapshot.home) / LOCK, blocking=False):
                snapshot.refresh()
                _merge(snapshot, [group for table in TABLES for group in _newest_tier(_small_files(snapshot, table))])
                clean_up_if_due(snapshot)
        except Timeout:
            return
    except Exception as error:
        cause = error if isinstance(error, BenchhouseError) else repr(error)
        logging.getLogger("benchhouse").warning("warning: the warehouse could not be compacted: %s", cause)


def _small_files(snapshot: Snapshot, table: str) -> dict[str, float]:
    """Those less than half full, with how full they are, the emptiest first."""
    extents = {path: snapshot.active[path] for path in snapshot.files(table)}
    shares = sorted((max(size / FILE_BYTES, rows / FILE_ROWS), path) for path, (size, rows) in extents.items())
    return {path: share for share, path in shares if share < 0.5}


def _packed(files: dict[str, float]) -> list[list[str]]:
    """Groups of several files, each of which fits into one."""
    groups: list[list[str]] = []
    room = -1.0
    for path, share in files.items():
        if share > room:
            groups.append([])
            room = 1
        groups[-1].append(path)
        room -= share
    return [group for group in groups if len(group) > 1]


def _newest_tier(files: dict[str, float]) -> list[list[str]]:
    """The smallest files. A larger one joins them only if that doubles it, so a row is rewritten just a few times."""
    if len(files) < DUE_AT_FILES // 2:
        return []
    tier: dict[str, float] = {}
    for path, share in files.items():
        if len(tier) < len(files) // 2 or share <= sum(tier.values()):
            tier[path] = share
    return _packed(tier)[:1]


def _merge(snapshot: Snapshot, groups: list[list[str]]) -> None:
    """Leaves out a group of which another writer has retired a file."""
    with closing(Change(snapshot)) as change:
        for group in groups:
            if all(path in snapshot.active for path in group):
                change.rewrite(group)
        change.commit(changes_rows=False)
    snapshot.refresh()
