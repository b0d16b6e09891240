"""Data files that are missing, or not as they were written."""

import shutil
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.checking.finding import Finding, set_aside_path
from warehouse.checking.runs import reparsed
from warehouse.store.database import Database
from warehouse.store.delta.change import Change
from warehouse.store.delta.manifests import described, fault_in
from warehouse.store.delta.schema import table_of
from warehouse.store.landing import Landing
from warehouse.store.locations.storage import Storage

NO_CHECKSUM = "readable, but its manifest is lost"
_NOT_IN_SOURCES = ("runs", "sources", "acceptances", "findings")


def find(database: Database, on_progress: Callable[[float], None]) -> list[Finding]:
    storage, active = database.snapshot.storage, database.snapshot.active
    findings, done, total = [], 0, sum(extent.size for extent in active.values())
    for path, extent in active.items():
        known = described(storage, path)
        if fault := fault_in(storage, known) if known else _fault_by_reading(storage, path):
            findings.append(Finding(path, fault, known.run_ids if known else ()))
        done += extent.size
        on_progress(done / total)
    return findings


def mend(database: Database, findings: list[Finding]) -> list[Finding]:
    """Takes every bad file out in one commit, so that queries work again, and brings back what rows it can."""
    if not findings:
        return []
    storage = database.snapshot.storage
    repairs: dict[str | None, str] = {}
    with closing(Change(database.snapshot)) as change:
        for finding in findings:
            assert finding.file
            if finding.problem == NO_CHECKSUM:
                change.rewrite([finding.file])
                repairs[finding.file] = "written again"
            elif _restore(change, storage, finding.file):
                repairs[finding.file] = "restored from the files that it was merged from"
            else:
                _drop(change, storage, finding)
        change.commit()
    database.snapshot.refresh()

    repairs |= _bring_back(database, [finding for finding in findings if finding.file not in repairs])
    return [replace(finding, repair=repairs[finding.file]) for finding in findings]


def _bring_back(database: Database, lost: list[Finding]) -> dict[str | None, str]:
    """Reads the runs again where their sources are kept. The others get a diagnostic that says what they lost."""
    readable = [finding for finding in lost if table_of(finding.file or "") not in _NOT_IN_SOURCES]
    again = reparsed(database, {run_id for finding in readable for run_id in finding.run_ids})
    repairs = {}
    with Landing(database) as landing:
        for finding in lost:
            back = again.intersection(finding.run_ids) if finding in readable else set()
            message = f"its {table_of(finding.file or '')} were lost: the file was {finding.problem}"
            note = {"source": finding.file, "message": message}
            landing.add("diagnostics", [note | {"run_id": run_id} for run_id in set(finding.run_ids) - back])
            repairs[finding.file] = (
                f"taken out; {len(back)} of its {len(finding.run_ids)} runs were read again from kept sources"
                if back
                else "taken out; its rows are lost"
            )
        landing.commit()
    return repairs


def _fault_by_reading(storage: Storage, path: str) -> str:
    try:
        with storage.open(path) as content:
            file = pq.ParquetFile(content)
            for group in range(file.num_row_groups):
                file.read_row_group(group)
    except FileNotFoundError:
        return "missing"
    except (OSError, pa.ArrowException):
        return "damaged"
    return NO_CHECKSUM


def _restore(change: Change, storage: Storage, path: str) -> bool:
    """Possible until the clean-up deletes the files that this one replaced."""
    file = described(storage, path)
    if not file or not file.made_from:
        return False
    run_ids: set[str] = set()
    for original in (described(storage, other) for other in file.made_from):
        if not original or fault_in(storage, original):
            return False
        run_ids.update(original.run_ids)
    change.rewrite([path], without=run_ids - set(file.run_ids), reading=file.made_from)
    return True


def _drop(change: Change, storage: Storage, finding: Finding) -> None:
    assert finding.file
    if storage.exists(finding.file):
        with storage.open(finding.file) as content, set_aside_path(storage.home, finding.file).open("wb") as copy:
            shutil.copyfileobj(content, copy)
    change.retire([finding.file])
