"""Moves runs between warehouses as one zip file, which holds a Parquet file for each table."""

import json
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.errors import InputError
from warehouse.store.database import Database
from warehouse.store.delta.copying import row_groups, stored_rows
from warehouse.store.delta.log import check_format_version
from warehouse.store.delta.parquet import Batch, TableFile
from warehouse.store.errors import gist
from warehouse.store.landing import Landing, files_holding
from warehouse.store.tables import FORMAT_VERSION, RUN_TABLES, TABLES

CONTENTS = "benchhouse.json"

_COMMITS_OF_RUNS = """
WITH own AS (FROM run_commits WHERE run_id IN $1::TEXT[])
FROM commit_states
WHERE repository IN (SELECT repository FROM own) OR commit_sha IN (SELECT full_sha FROM own)
"""


def rows_of(database: Database, table: str, run_ids: Collection[str]) -> Iterator[pa.Table]:
    for path in files_holding(database, table, run_ids):
        yield from stored_rows(database.snapshot.storage, path, run_ids, wanted=True)


def _exported(database: Database, table: str, run_ids: Collection[str]) -> Iterable[Batch]:
    if table in RUN_TABLES:
        return rows_of(database, table, run_ids)
    return [list(database.query(_COMMITS_OF_RUNS, list(run_ids)))]


def export_runs(database: Database, run_ids: Collection[str], target: Path) -> None:
    """Writes every row of the runs, and the commit graph of their repositories. A failure to write is an OSError."""
    tables = []
    with zipfile.ZipFile(target, "w") as archive, tempfile.TemporaryDirectory(prefix="benchhouse-") as scratch:
        for table in TABLES:
            file = TableFile(table, Path(scratch) / f"{table}.parquet")
            try:
                for batch in _exported(database, table, run_ids):
                    file.write(batch)
                file.close()
                if file.row_count:
                    archive.write(file.path, file.path.name)
                    tables.append(table)
            finally:
                file.discard()
        archive.writestr(CONTENTS, json.dumps({"format_version": FORMAT_VERSION, "tables": tables}))


def import_runs(database: Database, export: Path) -> dict[str, bool]:
    """Lands, in one commit, the export's runs that are not there. For each run, whether it was new."""
    with tempfile.TemporaryDirectory(prefix="benchhouse-") as scratch, _reading(export):
        files = _unpacked(export, Path(scratch))
        run_ids = pq.read_table(files["runs"], columns=["run_id"])["run_id"].to_pylist()
        if None in run_ids or len(set(run_ids)) < len(run_ids):
            raise ValueError("its run ids are not unique")
        while True:
            database.snapshot.refresh()
            new = set(run_ids) - set(database.query("SELECT run_id FROM stored_runs").column("run_id"))
            # The commit is refused if another process lands one of them first.
            if not new or _land(database, files, new):
                return {run_id: run_id in new for run_id in run_ids}


def _unpacked(export: Path, folder: Path) -> dict[str, Path]:
    """Unpacking checks each file against its checksum."""
    with zipfile.ZipFile(export) as archive:
        contents = json.loads(archive.read(CONTENTS))
        check_format_version(contents["format_version"], "export", str(export))
        if unknown := set(contents["tables"]) - set(TABLES):
            raise InputError(
                f"it has the unknown table {min(unknown)!r}", source=str(export), remedy="Upgrade benchhouse."
            )
        files = {table: folder / f"{table}.parquet" for table in contents["tables"]}
        for path in files.values():
            with archive.open(path.name) as member, path.open("wb") as copy:
                shutil.copyfileobj(member, copy)
    return files


def _land(database: Database, files: dict[str, Path], run_ids: set[str]) -> bool:
    with Landing(database) as landing:
        for table, path in files.items():
            with path.open("rb") as file:
                for rows in row_groups(file, table, run_ids, wanted=True):
                    landing.add(table, rows)
        return landing.commit()


@contextmanager
def _reading(export: Path) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        EOFError,
        ValueError,
        KeyError,
        TypeError,
        zipfile.BadZipFile,
        zlib.error,
        pa.ArrowException,
    ) as error:
        cause = getattr(error, "strerror", None) or f"not an export, or a damaged one ({gist(error)})"
        raise InputError(
            f"cannot import it: {cause}",
            source=str(export),
            remedy="Give a file that `benchhouse export` wrote. For benchmark output, use `benchhouse ingest`.",
        ) from error
