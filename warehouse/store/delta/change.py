"""Files to add and files to retire, in one commit of the log. Every write to the warehouse is one of these."""

import itertools
import random
import time
import uuid
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from deltalake import CommitProperties, PostCommitHookProperties
from deltalake.exceptions import CommitFailedError, DeltaError
from deltalake.transaction import AddAction, RemoveAction

from warehouse.errors import StoreError
from warehouse.home import local_folder
from warehouse.store.delta.copying import merged_rows
from warehouse.store.delta.entries import LOG, STAMP, checkpoint_path, entry_path, parse_entry, stamp_of
from warehouse.store.delta.log import Snapshot
from warehouse.store.delta.manifests import DataFile, Manifest, checksum, manifest_path
from warehouse.store.delta.parquet import Batch, TableFile
from warehouse.store.delta.schema import PARTITION, delta_schema, folder_of, table_of

GIVE_UP_AFTER_S = 300
# Seconds to wait before each new try at an entry that S3 refused because another writer was at it.
CONFLICT_PAUSES = (0.1, 0.3, 1, 3, 10)


def scratch_folder(home: str) -> Path:
    folder = local_folder(home) / "scratch"
    folder.mkdir(exist_ok=True)
    return folder


class Change:
    """One commit of the log in the making. `close` removes its files unless they were committed."""

    def __init__(self, snapshot: Snapshot) -> None:
        snapshot.open_for_writing()
        self._snapshot = snapshot
        self._storage = snapshot.storage
        self._id = uuid.uuid4().hex
        self._scratch = scratch_folder(snapshot.home)
        self._numbers = itertools.count()
        self._open: dict[str, TableFile] = {}
        self._added: list[DataFile] = []
        self._retired: set[str] = set()
        self._manifest: Manifest | None = None

    def add(self, table: str, batch: Batch) -> None:
        if len(batch):
            if table not in self._open:
                self._open[table] = self._new_file(table)
            self._open[table].write(batch)

    def added_runs(self) -> list[str]:
        """The runs that this change adds. They are known once `commit` has begun."""
        files = [file for file in self._added if table_of(file.path) == "runs" and not file.made_from]
        return [run_id for file in files for run_id in file.run_ids]

    def retire(self, paths: Collection[str]) -> None:
        self._retired.update(paths)

    def rewrite(self, paths: Sequence[str], *, without: Collection[str] = (), reading: Sequence[str] = ()) -> None:
        """Replaces files of one table by a single one, less the rows of some runs. Asking twice does it once.

        The rows come from the files themselves, unless `reading` names others.
        """
        if self._retired.issuperset(paths):
            return
        file = self._new_file(table_of(paths[0]))
        try:
            for batch in merged_rows(self._storage, reading or paths, without):
                file.write(batch)
            if file.row_count:
                self._publish(file, made_from=paths)
        finally:
            file.discard()
        self.retire(paths)

    def commit(self, prepare: Callable[[], bool] = lambda: True, *, changes_rows: bool = True) -> bool:
        """Commits on top of exactly the state that `prepare` last saw, or gives up if that returns False.

        When another writer comes first, rewrites of files that it retired are undone and `prepare` is asked again.
        """
        for table in list(self._open):
            self._publish(self._open[table])
            del self._open[table]
        deadline = time.monotonic() + GIVE_UP_AFTER_S
        for attempt in itertools.count():
            self._snapshot.refresh()
            self._undo_stale_rewrites()
            if not prepare():
                return False
            if not (self._added or self._retired) or self._try_commit(changes_rows):
                return True
            if time.monotonic() > deadline:
                break
            time.sleep(random.uniform(0, 0.01 * 2 ** min(attempt, 5)))
        raise StoreError("other writers kept the warehouse busy", source=self._snapshot.home, remedy="Try again.")

    def close(self) -> None:
        # What cannot be removed now is left to the clean-up.
        with suppress(OSError):
            for file in self._open.values():
                file.discard()
            for added in self._added:
                self._storage.delete(added.path)
            if self._manifest:
                self._storage.delete(manifest_path(self._id))
        self._open, self._added, self._retired, self._manifest = {}, [], set(), None

    def _new_file(self, table: str) -> TableFile:
        return TableFile(table, self._scratch / f"{self._id}-{next(self._numbers)}.parquet")

    def _publish(self, file: TableFile, made_from: Sequence[str] = ()) -> None:
        file.close()
        path, size = f"{folder_of(file.table)}/{file.path.name}", file.path.stat().st_size
        with file.path.open("rb") as content:
            crc = checksum(content)
        self._added.append(DataFile(path, size, file.row_count, crc, sorted(file.run_ids), list(made_from)))
        self._storage.publish(file.path, path)

    def _undo_stale_rewrites(self) -> None:
        gone = self._retired - self._snapshot.active.keys()
        self._retired -= gone
        for file in [file for file in self._added if gone.intersection(file.made_from)]:
            self._added.remove(file)
            self._retired.difference_update(file.made_from)
            self._storage.delete(file.path)

    def _write_manifest(self) -> None:
        self._manifest = Manifest(self._added, sorted(self._retired), self._snapshot.version + 1, time.time())
        scratch = self._scratch / f"{self._id}.json"
        try:
            scratch.write_bytes(self._manifest.encoded())
            self._storage.publish(scratch, manifest_path(self._id))
        finally:
            scratch.unlink(missing_ok=True)

    def _try_commit(self, changes_rows: bool) -> bool:
        snapshot, storage = self._snapshot, self._storage
        self._write_manifest()
        # A process that slept through the grace period finds its files cleaned up.
        if lost := [file.path for file in self._added if not storage.exists(file.path)]:
            raise FileNotFoundError(f"{lost[0]} was removed before it could be committed")
        # Its writer may not have got to it yet, and this commit is only as durable as the one before.
        storage.sync(entry_path(snapshot.version))
        actions, entry = self._actions(changes_rows), entry_path(snapshot.version + 1)
        stamp = {"id": self._id, "actions": len(actions)}
        # From here on the log may name these files, so they must outlive `close` until it is known not to.
        pending = self._added, self._manifest
        self._added, self._manifest = [], None
        try:
            self._put_entry(actions, stamp, entry)
        except (DeltaError, OSError):
            # The entry says what happened: a request that seemed to fail may have gone through.
            written = parse_entry(storage.read(entry))
            if not written or stamp_of(written) != stamp:
                if written or storage.is_local:
                    self._added, self._manifest = pending
                if not written:
                    if storage.is_local:
                        storage.require_exclusive_writes()
                    raise
                return False
        storage.sync(entry)
        if self._retired:
            self._checkpoint()
        return True

    def _put_entry(self, actions: list[AddAction | RemoveAction], stamp: dict[str, Any], entry: str) -> None:
        """S3 may refuse a put with 409 while another is under way, and that other one may still fail."""
        assert self._snapshot.delta
        for pause in (*CONFLICT_PAUSES, None):
            try:
                self._snapshot.delta.create_write_transaction(
                    actions,
                    mode="append",
                    schema=delta_schema(),
                    partition_by=PARTITION,
                    commit_properties=CommitProperties({STAMP: stamp}, max_commit_retries=0),
                    post_commithook_properties=PostCommitHookProperties(False, cleanup_expired_logs=False),
                )
                return
            except CommitFailedError:
                if pause is None or self._storage.is_local or self._storage.exists(entry):
                    raise
                time.sleep(pause)

    def _actions(self, changes_rows: bool) -> list[AddAction | RemoveAction]:
        now = int(time.time() * 1000)
        actions: list[AddAction | RemoveAction] = [
            RemoveAction(path, changes_rows, now, self._snapshot.active[path].size, {PARTITION: table_of(path)})
            for path in sorted(self._retired)
        ]
        for file in self._added:
            partition = {PARTITION: table_of(file.path)}
            actions.append(AddAction(file.path, file.size, partition, now, changes_rows, file.stats()))
        return actions

    def _checkpoint(self) -> None:
        """A checkpoint only makes opening quicker, so the commit stands without it."""
        with suppress(DeltaError, OSError, StoreError):
            self._snapshot.refresh()
            assert self._snapshot.delta
            self._snapshot.delta.create_checkpoint()
            self._storage.sync(checkpoint_path(self._snapshot.version))
            self._storage.sync(f"{LOG}/_last_checkpoint")
