"""An input of many runs, of which the warehouse may hold only some: after `forget`, or an `import`."""

from warehouse.errors import InputError
from warehouse.loading.provenance import Provenance
from warehouse.rows import Row
from warehouse.store.database import Database
from warehouse.store.landing import Landing
from warehouse.store.tables import TABLES
from warehouse.store.transfer import rows_of


def is_whole(present: list[Row]) -> bool:
    """Only the first run knows the others."""
    ids = {run["run_id"] for run in present}
    return any(ids.issuperset(Provenance.from_json(run["given"]).run_ids.values()) for run in present if run["given"])


def copy_missing(whole: Database, database: Database, present: list[Row], source: str) -> set[str] | None:
    """`whole` holds just this input. Gives the runs copied, or None if another process landed one of them first."""
    whole.snapshot.refresh()
    rows = list(whole.query("FROM stored_runs ORDER BY input_part"))
    by_id = {run["run_id"]: run for run in present}
    missing = {row["run_id"] for row in rows} - by_id.keys()
    if len(rows) - len(missing) < len(present):
        raise InputError(
            "some of its runs are here and some are not, and today's reader divides it differently",
            source=source,
            remedy=f"`benchhouse forget input_id={rows[0]['input_id']} --all`, then ingest it again.",
        )
    with Landing(database) as landing:
        landing.add("runs", _in_their_places(rows, by_id))
        for table in TABLES.keys() - {"runs"}:
            for batch in rows_of(whole, table, missing):
                landing.add(table, batch)
        return missing if landing.commit() else None


def _in_their_places(rows: list[Row], present: dict[str, Row]) -> list[Row]:
    """The missing runs, dated like a neighbour, so that history keeps the order of the file."""

    def is_undated(row: Row) -> bool:
        # Staging gives such a run the time of day, just after it has noted the time of landing.
        return bool(0 <= (row["started_at"] - row["landed_at"]).total_seconds() < 600)

    sibling = next(iter(present.values()))
    started_at = min(
        (present[row["run_id"]]["started_at"] for row in rows if row["run_id"] in present and is_undated(row)),
        default=sibling["landed_at"],
    )
    missing = []
    for row in rows:
        if row["run_id"] not in present:
            dates = {"landed_at": sibling["landed_at"]} | ({"started_at": started_at} if is_undated(row) else {})
            missing.append(row | dates | {"invocation_id": sibling["invocation_id"]})
        elif is_undated(row):
            started_at = present[row["run_id"]]["started_at"]
    return missing
