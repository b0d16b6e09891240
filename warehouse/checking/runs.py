"""Runs that are not whole, although every file is."""

from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import replace

from warehouse.checking.finding import Finding, set_aside_path
from warehouse.errors import InputError
from warehouse.store.database import STORED, Database
from warehouse.store.delta.change import Change
from warehouse.store.landing import files_holding
from warehouse.store.tables import RUN_TABLES
from warehouse.store.upkeep.transfer import export_runs


def find(database: Database) -> list[Finding]:
    found = {
        row["problem"]: row["run_ids"]
        for row in database.query("SELECT problem, list(run_id ORDER BY run_id) AS run_ids FROM broken_runs GROUP BY 1")
    }
    stray = {
        run_id
        for table in RUN_TABLES
        for run_id in database.query(
            f"SELECT run_id FROM {STORED}{table} WHERE run_id IS NOT NULL EXCEPT SELECT run_id FROM stored_runs"
        ).column("run_id")
    }
    found["rows of runs that are not there"] = sorted(stray)
    return [Finding(None, problem, run_ids) for problem, run_ids in sorted(found.items()) if run_ids]


def mend(database: Database, findings: list[Finding]) -> list[Finding]:
    """Removes the runs that are not whole, which would give wrong answers. Their input can then land again."""
    run_ids = {run_id for finding in findings for run_id in finding.run_ids}
    if not run_ids:
        return []
    remains = set_aside_path(database.home, "runs.zip")
    export_runs(database, run_ids, remains)
    with closing(Change(database.snapshot)) as change:

        def remove_rows() -> bool:
            for table in RUN_TABLES:
                for path in files_holding(database, table, run_ids):
                    change.rewrite([path], without=run_ids)
            return True

        change.commit(remove_rows)
    repair = f"forgotten, so that they can be ingested or imported again; what was left is in {remains}"
    return [replace(finding, repair=repair) for finding in findings]


def reparsed(database: Database, run_ids: Collection[str]) -> set[str]:
    """Reads the runs again from their kept sources, and gives those for which that worked."""
    from warehouse.loading.reparse import reparse_input

    inputs = database.query(
        "SELECT input_id, list(run_id) AS run_ids FROM stored_runs WHERE run_id IN $1::VARCHAR[] GROUP BY input_id",
        list(run_ids),
    )
    done: set[str] = set()
    for row in inputs:
        with suppress(InputError):
            reparse_input(database, row["input_id"])
            done.update(row["run_ids"])
    database.snapshot.refresh()
    return done
