"""Forgets runs, and prunes the raw data of old ones."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from warehouse.errors import StoreError
from warehouse.rows import Rows
from warehouse.store.database import STORED, Database
from warehouse.store.landing import Landing
from warehouse.store.tables import TABLES

# Rollups and results are in other tables, and do not need these.
RAW_TABLES = ("ops", "spans", "sources")


def forget(database: Database, run_ids: Collection[str]) -> None:
    with Landing(database) as landing:
        landing.remove(run_ids, TABLES)
        _commit(landing)


def prune(database: Database, age: timedelta, tables: Collection[str] = RAW_TABLES, *, dry_run: bool = False) -> Rows:
    """Drops the rows of runs that started longer ago than `age`. A row a table: how many runs and rows."""
    before = datetime.now(UTC) - age
    old = {
        table: database.query(
            f"SELECT coalesce(list(DISTINCT run_id), []), count(*) FROM {STORED}{table} "
            "WHERE run_id IN (SELECT run_id FROM stored_runs WHERE started_at < $1)",
            before,
        ).values[0]
        for table in tables
    }
    if not dry_run and any(count for _, count in old.values()):
        with Landing(database) as landing:
            for table, (run_ids, _) in old.items():
                landing.remove(run_ids, [table])
            _commit(landing)
    return Rows(("table", "runs", "rows"), [(table, len(run_ids), count) for table, (run_ids, count) in old.items()])


def _commit(landing: Landing) -> None:
    if not landing.commit():
        raise StoreError(
            "one of the runs was forgotten meanwhile, so nothing was removed", source=landing.home, remedy="Try again."
        )
