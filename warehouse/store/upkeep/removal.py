"""Forgets runs, and prunes the raw data of old ones."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from warehouse.errors import StoreError
from warehouse.rows import Rows
from warehouse.store.database import STORED, Database
from warehouse.store.landing import Landing
from warehouse.store.tables import RUN_TABLES
from warehouse.store.upkeep.transfer import rows_of

# Rollups and results are in other tables, and do not need these.
RAW_TABLES = ("ops", "spans", "sources")

_HEIRS = """
SELECT heir.* REPLACE (holder.given AS given), holder.run_id AS holder
FROM stored_runs AS holder JOIN stored_runs AS heir USING (input_id)
WHERE holder.given IS NOT NULL AND holder.run_id IN $1::TEXT[] AND heir.run_id NOT IN $1::TEXT[]
QUALIFY row_number() OVER (PARTITION BY input_id ORDER BY heir.input_part) = 1
"""
# An acceptance names one run, and passes to another of the same commit and series.
_INHERITED_ACCEPTANCES = """
SELECT accepted.* REPLACE (min(heir.run_id) AS run_id)
FROM stored_acceptances AS accepted
JOIN stored_runs AS gone USING (run_id)
JOIN stored_runs AS heir ON heir.commit_sha = gone.commit_sha AND heir.status = 'ok' AND NOT heir.dirty
JOIN stored_results AS result ON result.run_id = heir.run_id AND result.series_id = accepted.series_id
WHERE gone.run_id IN $1::TEXT[] AND heir.run_id NOT IN $1::TEXT[]
GROUP BY ALL
"""
# The runs of one input share their source, so it is as young as the last of them.
_OLD_RUNS = "SELECT run_id FROM stored_runs QUALIFY max(started_at) OVER (PARTITION BY input_id) < $1"


def forget(database: Database, run_ids: Collection[str]) -> None:
    with Landing(database) as landing:
        remove_runs(landing, database, run_ids)
        landing.add("acceptances", list(database.query(_INHERITED_ACCEPTANCES, list(run_ids))))
        _commit(landing)


def remove_runs(landing: Landing, database: Database, run_ids: Collection[str]) -> None:
    """One run of an input holds its source for all. If that run goes, the first that stays takes the source over."""
    landing.remove(run_ids, RUN_TABLES)
    for heir in database.query(_HEIRS, list(run_ids)):
        holder = heir.pop("holder")
        landing.remove([heir["run_id"]], ["runs"])
        landing.add("runs", [heir])
        for rows in rows_of(database, "sources", [holder]):
            landing.add("sources", [row | {"run_id": heir["run_id"]} for row in rows.to_pylist()])
        about_the_input = "FROM stored_diagnostics WHERE run_id = $1 AND failed_benchmark IS NULL"
        landing.add(
            "diagnostics", [row | {"run_id": heir["run_id"]} for row in database.query(about_the_input, holder)]
        )


def prune(database: Database, age: timedelta, tables: Collection[str] = RAW_TABLES, *, dry_run: bool = False) -> Rows:
    """Drops the rows of runs that started longer ago than `age`. A row a table: how many runs and rows."""
    before = datetime.now(UTC) - age
    old = {
        table: database.query(
            f"SELECT coalesce(list(DISTINCT run_id), []), count(*) FROM {STORED}{table} WHERE run_id IN ({_OLD_RUNS})",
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
