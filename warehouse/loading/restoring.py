"""An input of which the warehouse holds only a part: after `forget`, `prune` or an `import`."""

from collections.abc import Sequence
from dataclasses import replace

from warehouse.errors import InputError
from warehouse.loading.assembly import Part
from warehouse.loading.provenance import Provenance
from warehouse.rows import Row
from warehouse.store.database import Database


def holder_among(present: Sequence[Row]) -> Row | None:
    """The run that holds the input's source, and knows its other runs."""
    return next((run for run in present if run["given"]), None)


def has_all_runs(database: Database, present: Sequence[Row]) -> bool:
    if not (holder := holder_among(present)):
        return False
    wanted = list(set(Provenance.from_json(holder["given"]).run_ids.values()))
    found = database.query("SELECT run_id FROM stored_runs WHERE run_id IN (SELECT unnest($1::TEXT[]))", wanted)
    return len(found) == len(wanted)


def has_source(database: Database, run: Row) -> bool:
    return bool(database.query("SELECT 1 FROM stored_sources WHERE run_id = $1 LIMIT 1", run["run_id"]))


def missing_parts(database: Database, parts: Sequence[Part], present: Sequence[Row], source: str) -> list[Part]:
    """The parts that have no run, under their old ids and dated like a neighbour, which keeps the file's order."""
    holder = holder_among(present)
    run_ids = Provenance.from_json(holder["given"]).run_ids if holder else {}
    parts = [replace(part, run=replace(part.run, run_id=run_ids.get(part.key, part.run.run_id))) for part in parts]
    if not {run["run_id"] for run in present} <= {part.run.run_id for part in parts}:
        raise InputError(
            "some of it is here and some is not, and today's reader divides it differently",
            source=source,
            remedy=f"`benchhouse forget input_id={present[0]['input_id']} --all`, then ingest it again.",
        )
    landed = database.query(
        "SELECT run_id, started_at FROM stored_runs WHERE run_id IN (SELECT unnest($1::TEXT[]))",
        [part.run.run_id for part in parts],
    )
    dates = {run["run_id"]: run["started_at"] for run in landed}
    undated = [dates[part.run.run_id] for part in parts if part.run.run_id in dates and not part.run.started_at]
    neighbour = min(undated, default=present[0]["landed_at"])
    missing = []
    for part in parts:
        if part.run.run_id not in dates:
            like_the_others = {
                "started_at": part.run.started_at or neighbour,
                "invocation_id": present[0]["invocation_id"],
            }
            missing.append(replace(part, run=replace(part.run, **like_the_others)))
        elif not part.run.started_at:
            neighbour = dates[part.run.run_id]
    return missing
