"""An input of many runs, of which the warehouse may hold some: after `forget`, an `import`, or as an older file."""

import tempfile
from dataclasses import replace
from typing import Any

from warehouse.errors import InputError
from warehouse.loading.ingest import Flags, Ingested, ingest
from warehouse.loading.provenance import Provenance
from warehouse.readers.source import Source
from warehouse.store.database import Database
from warehouse.store.landing import Landing
from warehouse.store.tables import TABLES
from warehouse.store.transfer import rows_of

_SIBLINGS = "FROM stored_runs WHERE input_id = (SELECT input_id FROM stored_runs WHERE run_id = $1) ORDER BY input_part"


def ingest_whole(source: Source, database: Database, flags: Flags, invocation_id: str | None = None) -> list[Ingested]:
    """As `ingest`, but afterwards every run of the source is there, also one that had been forgotten."""
    # An empty flag, as an unset shell variable leaves, is no part of the run's identity and must not be stored.
    unset: dict[str, Any] = {name: None for name, value in vars(flags).items() if value == ""}
    flags = replace(flags, **unset)
    runs = ingest(source, database, flags, invocation_id)
    if runs[0].is_new:
        return _warned_of_copies(database, runs) if len(runs) > 1 else runs
    present = {row["run_id"]: row for row in database.query(_SIBLINGS, runs[0].run_id)}
    given = next((row["given"] for row in present.values() if row["given"]), None)
    if given and present.keys() >= set(Provenance.from_json(given).run_ids.values()):
        return runs
    # Ids follow from the content and the flags, so the runs have the same ones in any warehouse.
    with tempfile.TemporaryDirectory(prefix="benchhouse-") as folder, Database(folder) as scratch:
        runs = ingest(source, scratch, flags)
        scratch.snapshot.refresh()
        rows = list(scratch.query(_SIBLINGS, runs[0].run_id))
        missing = {run.run_id for run in runs} - present.keys()
        if len(runs) - len(missing) < len(present):
            raise InputError(
                "some of its runs are here and some are not, and today's reader divides it differently",
                source=source.name,
                remedy=f"`benchhouse forget input_id={rows[0]['input_id']} --all`, then ingest it again.",
            )
        with Landing(database) as landing:
            landing.add("runs", _in_their_places(rows, present))
            for table in TABLES.keys() - {"runs"}:
                for batch in rows_of(scratch, table, missing):
                    landing.add(table, batch)
            if not landing.commit():
                return ingest_whole(source, database, flags, invocation_id)
    return [replace(run, is_new=run.run_id in missing) for run in runs]


def _in_their_places(rows: list[dict[str, Any]], present: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """The missing runs, dated like a neighbour, so that history keeps the order of the file."""

    def is_undated(row: dict[str, Any]) -> bool:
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


def _warned_of_copies(database: Database, runs: list[Ingested]) -> list[Ingested]:
    """A file that has grown is other content, so the runs that it had before land a second time."""
    database.snapshot.refresh()
    first = runs[0]
    warnings = [
        f"{first.source}: {row['runs']} of its runs equal runs of an earlier file, and would count as their repeats; "
        f"`benchhouse forget input_id={row['input_id']} --all` removes the earlier file's runs"
        for row in database.query("FROM copied_runs($1)", first.run_id)
    ]
    return [replace(first, warnings=(*first.warnings, *warnings)), *runs[1:]]
