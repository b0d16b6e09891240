"""Reads data files whole, to copy their rows into other files."""

from collections.abc import Collection, Iterator, Sequence
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from warehouse.store.delta.manifests import described, fault_in
from warehouse.store.delta.parquet import conformed
from warehouse.store.delta.schema import table_of
from warehouse.store.errors import DamageError, gist
from warehouse.store.locations.storage import Storage
from warehouse.store.tables import RUN_TABLES
from warehouse.store.tables.profiles import DICTIONARY_COLUMNS

SORTED_BATCH_ROWS = 8192


def row_groups(file: IO[bytes], table: str, run_ids: Collection[str], *, wanted: bool) -> Iterator[pa.Table]:
    """A row group at a time, the rows of these runs or, if they are not `wanted`, of all others.

    A table whose rows belong to no run is read whole.
    """
    ids = pa.array(list(run_ids), pa.string())
    metadata = pq.read_metadata(file)
    # A file of an older format lacks some of them.
    coded = [name for name in DICTIONARY_COLUMNS.get(table, ()) if name in metadata.schema.names]
    parquet = pq.ParquetFile(file, metadata=metadata, read_dictionary=coded)
    for group in range(parquet.num_row_groups):
        if table not in RUN_TABLES or not (run_ids or wanted):
            yield conformed(parquet.read_row_group(group, use_threads=False), table)
            continue
        owners = parquet.read_row_group(group, ["run_id"])["run_id"].cast(pa.string())
        keep = pc.equal(pc.is_in(owners, ids), wanted)
        if pc.any(keep).as_py():
            # An older format, or another Delta tool, has written other columns and types.
            yield conformed(parquet.read_row_group(group), table).filter(keep)


def stored_rows(storage: Storage, path: str, run_ids: Collection[str], *, wanted: bool) -> Iterator[pa.Table]:
    """As `row_groups`, but the file is verified first, or a damaged value would get a fresh checksum."""
    if (known := described(storage, path)) and (fault := fault_in(storage, known)):
        raise DamageError(f"this file is {fault}", source=storage.url(path))
    try:
        with storage.open(path) as file:
            yield from row_groups(file, table_of(path), run_ids, wanted=wanted)
    except pa.ArrowInvalid as error:
        raise DamageError(f"this file is damaged: {gist(error)}", source=storage.url(path)) from error


def merged_rows(storage: Storage, paths: Sequence[str], without: Collection[str]) -> Iterator[pa.Table]:
    """The rows of one table's files, less those of some runs.

    Those of several files are sorted by run, in memory, so that a row group's statistics tell a query whether its
    run is there. Kept sources are not: they can be a hundred times larger than their files.
    """
    batches = (rows for path in paths for rows in stored_rows(storage, path, without, wanted=False))
    if len(paths) == 1 or table_of(paths[0]) in ("sources", "commits"):
        yield from batches
        return
    # Slices cost nothing, and the rows of a run are mostly side by side already.
    stretches = sorted((stretch for rows in batches for stretch in _stretches(rows)), key=lambda pair: pair[0])
    waiting: list[pa.Table] = []
    count = 0
    for number, (_, rows) in enumerate(stretches, 1):
        waiting.append(rows)
        count += len(rows)
        if count >= SORTED_BATCH_ROWS or number == len(stretches):
            yield pa.concat_tables(waiting).combine_chunks()
            waiting, count = [], 0


def _stretches(rows: pa.Table) -> Iterator[tuple[str, pa.Table]]:
    """Each unbroken stretch of one run's rows."""
    runs = pc.run_end_encode(rows["run_id"].cast(pa.string()).combine_chunks())
    start = 0
    for run_id, end in zip(runs.values.to_pylist(), runs.run_ends.to_pylist(), strict=True):
        yield run_id or "", rows.slice(start, end - start)
        start = end
