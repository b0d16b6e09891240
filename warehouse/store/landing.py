"""Adds and removes rows of several tables in one commit, or not at all."""

from collections.abc import Iterable
from types import TracebackType
from typing import Self

from warehouse.home import Home
from warehouse.store.database import Database
from warehouse.store.delta.change import Change
from warehouse.store.delta.log import Snapshot
from warehouse.store.delta.parquet import Batch
from warehouse.store.errors import explaining
from warehouse.store.querying.scanning import scan_of
from warehouse.store.upkeep.compaction import compact_if_due


class Landing:
    """Rows stay invisible until `commit`. Leaving the `with` block without it removes their files.

    `input_id` names what is landed: runs with that `input_id` land only once. Given a Database in place of a
    home, the landing works through it and moves its snapshot on; so it does a Snapshot. `absent_at` is a version of
    the warehouse that is known to lack these runs. While that is the newest, they are not looked for.
    """

    def __init__(self, home: Home | Snapshot | Database, input_id: str = "", *, absent_at: int | None = None) -> None:
        self._owns_database = not isinstance(home, Database)
        self._database = home if isinstance(home, Database) else Database(home)
        self.home = self._database.home
        self.input_id = input_id
        self._absent_at = absent_at
        self._removed: dict[str, set[str]] = {}
        with explaining("write to", self.home):
            self._change = Change(self._database.snapshot)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.discard()

    def add(self, table: str, batch: Batch) -> None:
        with explaining("write to", self.home):
            self._change.add(table, batch)

    def remove(self, run_ids: Iterable[str], tables: Iterable[str]) -> None:
        """The rows that these runs have in these tables go, in the same commit. Rows given to `add` stay."""
        ids = set(run_ids)
        for table in tables:
            self._removed.setdefault(table, set()).update(ids)

    def commit(self) -> bool:
        """Commits, unless this input had landed already or a run to replace has been forgotten. Says whether it did."""
        with explaining("write to", self.home):
            landed = self._change.commit(self._prepare)
        if landed:
            compact_if_due(self._database.snapshot)
        return landed

    def discard(self) -> None:
        self._change.close()
        if self._owns_database:
            self._database.close()

    def _prepare(self) -> bool:
        replaced = set().union(*self._removed.values())
        if not self._database.snapshot.files("runs"):
            return not replaced
        if self._database.snapshot.version == self._absent_at and not replaced:
            return True
        new = set(self._change.added_runs()) - self._removed.get("runs", set())
        present = self._database.query(
            "SELECT run_id FROM stored_runs WHERE run_id IN (SELECT unnest($1::VARCHAR[])) OR input_id = $2",
            list(replaced | new),
            None if replaced else self.input_id or None,
        ).column("run_id")
        if set(present) != replaced or new & replaced:
            return False
        for table, run_ids in self._removed.items():
            for path in files_holding(self._database, table, run_ids):
                self._change.rewrite([path], without=run_ids)
        return True


def files_holding(database: Database, table: str, run_ids: Iterable[str]) -> list[str]:
    """The table's files that have rows of these runs."""
    files = database.snapshot.files(table)
    if not files:
        return []
    scan = scan_of(database.snapshot.storage, files)
    query = f"SELECT DISTINCT file_index FROM {scan} WHERE run_id IN (SELECT unnest($1::VARCHAR[]))"
    return [files[index] for index in database.query(query, list(run_ids)).column("file_index")]
