"""Adds rows to several tables in one commit, or to none."""

import json
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import TracebackType
from typing import Self

from deltalake import CommitProperties, Transaction
from deltalake.exceptions import CommitFailedError, DeltaError
from deltalake.transaction import AddAction, RemoveAction

from warehouse.errors import StoreError
from warehouse.home import Home, resolve_home
from warehouse.store.database import Database
from warehouse.store.log import PARTITION, Snapshot, delta_schema, open_snapshot
from warehouse.store.parquet import Batch, TableFile, sync

COMMIT_ATTEMPTS = 20


class Landing:
    """Rows stay invisible until `commit`. Leaving the `with` block without it removes their files.

    `input_id` names what is landed: runs with that `input_id` land only once.
    """

    def __init__(self, home: Home, input_id: str) -> None:
        self.home = resolve_home(home)
        self.input_id = input_id
        self._root = open_snapshot(self.home, create=True).root
        self._name = f"{uuid.uuid4().hex}.parquet"
        self._files: dict[str, TableFile] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.discard()

    def add(self, table: str, batch: Batch) -> None:
        if not len(batch):
            return
        with self._explaining():
            if table not in self._files:
                self._files[table] = TableFile(table, self._root / f"{PARTITION}={table}" / self._name)
            self._files[table].write(batch)

    def commit(self) -> bool:
        """False if this input had landed already."""
        with self._explaining():
            for file in self._files.values():
                file.close()
                sync(file.path)
                sync(file.path.parent)
            actions: list[AddAction | RemoveAction] = [self._add_action(table) for table in self._files]
            for _ in range(COMMIT_ATTEMPTS):
                snapshot = open_snapshot(self.home, create=True)
                with Database(self.home, snapshot=snapshot) as database:
                    if database.query("FROM stored_runs WHERE input_id = $1", self.input_id):
                        return False
                # If the commit is interrupted, the log may name these files, so they must outlive `discard`.
                files, self._files = self._files, {}
                try:
                    self._append(snapshot, actions)
                except CommitFailedError:
                    self._files = files
                    continue
                return True
        raise StoreError("other writers kept the warehouse busy", source=self.home, remedy="Try again.")

    def discard(self) -> None:
        for file in self._files.values():
            with suppress(OSError):
                file.close()
            file.path.unlink(missing_ok=True)
        self._files = {}

    def _append(self, snapshot: Snapshot, actions: list[AddAction | RemoveAction]) -> None:
        assert snapshot.delta
        # Two racing landings of one input claim the same transaction, so one of them conflicts.
        claim = Transaction(self.input_id, (snapshot.delta.transaction_version(self.input_id) or 0) + 1)
        before = snapshot.delta.version()
        snapshot.delta.create_write_transaction(
            actions,
            mode="append",
            schema=delta_schema(),
            partition_by=PARTITION,
            commit_properties=CommitProperties(app_transactions=[claim], max_commit_retries=100),
        )
        # deltalake never syncs, and does not say which version it wrote.
        log = snapshot.root / "_delta_log"
        version = before + 1
        while (entry := log / f"{version:020}.json").exists():
            sync(entry)
            version += 1
        sync(log)

    def _add_action(self, table: str) -> AddAction:
        file = self._files[table]
        return AddAction(
            path=f"{PARTITION}={table}/{self._name}",
            size=file.path.stat().st_size,
            partition_values={PARTITION: table},
            modification_time=int(time.time() * 1000),
            data_change=True,
            stats=json.dumps({"numRecords": file.row_count}),
        )

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (OSError, DeltaError) as error:
            raise StoreError(
                f"cannot write to the warehouse: {error}",
                source=self.home,
                remedy="Check that the disk has room and the folder is writable, then try again.",
            ) from error
