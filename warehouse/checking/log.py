"""Damage to the Delta log. Only a disk can tear a file, so a log in a bucket is only opened."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.checking.finding import Finding, set_aside_path
from warehouse.store.delta.change import scratch_folder
from warehouse.store.delta.entries import LOG, STAMP, entry_path, parse_entry
from warehouse.store.delta.log import Snapshot, create_log
from warehouse.store.delta.manifests import DataFile, Manifest, all_manifests
from warehouse.store.delta.schema import PARTITION, folder_of, table_of
from warehouse.store.errors import DamageError
from warehouse.store.locations.storage import Storage
from warehouse.store.tables import TABLES


def find(storage: Storage) -> list[Finding]:
    if findings := [*_bad_entries(storage).values(), *_bad_checkpoints(storage)] if storage.is_local else []:
        return findings
    try:
        Snapshot(storage.home)
    except DamageError as error:
        return [Finding(LOG, error.cause)]
    return []


def mend(storage: Storage) -> list[Finding]:
    if not storage.is_local:
        return []
    done = []
    for finding in list(_bad_checkpoints(storage)):
        storage.delete(f"{LOG}/_last_checkpoint")
        storage.delete(finding.file or "")
        done.append(replace(finding, repair="removed; the entries hold the same"))
    for version, finding in sorted(_bad_entries(storage).items(), reverse=True):
        if written := _manifest_for(storage, version):
            _write_entry(storage, version, *written)
            done.append(replace(finding, repair="written again from its manifest"))
        elif version and version == max(_versions(storage)):
            storage.delete(entry_path(version))
            done.append(replace(finding, repair="removed; no commit had got that far"))
    if left := find(storage):
        old = _rebuild(storage)
        done += [replace(finding, repair=f"rebuilt from the manifests; the old log is in {old}") for finding in left]
    return done


def _versions(storage: Storage) -> list[int]:
    return [int(Path(path).stem) for path in storage.listing(LOG) if re.fullmatch(r"\d{20}\.json", Path(path).name)]


def _bad_entries(storage: Storage) -> dict[int, Finding]:
    versions, findings = _versions(storage), {}
    checkpoints = [int(Path(path).name[:20]) for path in storage.listing(LOG) if path.endswith(".checkpoint.parquet")]
    for version in range(min(versions), max(versions) + 1) if versions else ():
        content = storage.read(entry_path(version))
        # The clean-up removes entries that a checkpoint covers, in any order.
        if not parse_entry(content) and (content is not None or version > max(checkpoints, default=0)):
            written = _manifest_for(storage, version)
            run_ids = sorted({run_id for file in written[1].added for run_id in file.run_ids}) if written else []
            findings[version] = Finding(entry_path(version), "missing" if content is None else "torn", run_ids)
    return findings


def _bad_checkpoints(storage: Storage) -> Iterator[Finding]:
    for path in storage.listing(LOG):
        content = storage.read(path) if path.endswith((".checkpoint.parquet", "_last_checkpoint")) else None
        try:
            if content is not None:
                pq.read_table(pa.BufferReader(content)) if path.endswith(".parquet") else json.loads(content)
        except (OSError, ValueError, pa.ArrowException):
            yield Finding(path, "torn")


def _manifest_for(storage: Storage, version: int) -> tuple[str, Manifest] | None:
    """Of the writers that tried for this entry, the one that its remains name, else the last."""
    remains = storage.read(entry_path(version)) or b""
    tried = [(commit_id, manifest) for commit_id, manifest in all_manifests(storage) if manifest.version == version]
    return max(tried, key=lambda pair: pair[0].encode() in remains, default=None)


def _write_entry(storage: Storage, version: int, commit_id: str, manifest: Manifest) -> None:
    """deltalake can only append to a log that it can read."""
    at = int(manifest.written_at * 1000)
    actions: list[object] = [
        {"remove": {"path": path, "dataChange": True, "deletionTimestamp": at}} for path in manifest.retired
    ]
    for file in manifest.added:
        place = {"path": file.path, "partitionValues": {PARTITION: table_of(file.path)}, "size": file.size}
        actions.append({"add": place | {"modificationTime": at, "dataChange": True, "stats": file.stats()}})
    head = {"commitInfo": {"timestamp": at, STAMP: {"id": commit_id, "actions": len(actions)}}}
    scratch = scratch_folder(storage.home) / f"{commit_id}.entry"
    scratch.write_text("\n".join(map(json.dumps, [head, *actions])))
    storage.publish(scratch, entry_path(version))


def _rebuild(storage: Storage) -> Path:
    """Starts a new log that names the current files. The old log, and files without a manifest, are set aside."""
    manifests = [manifest for _, manifest in all_manifests(storage)]
    on_disk = {path for table in TABLES for path in storage.listing(folder_of(table))}
    aside = set_aside_path(storage.home, "log")
    aside.mkdir()
    for path in on_disk - {file.path for manifest in manifests for file in manifest.added}:
        shutil.copy(storage.url(path), aside / path.replace("/", "-"))
    with tempfile.TemporaryDirectory(dir=scratch_folder(storage.home)) as folder:
        fresh = type(storage)(folder)
        create_log(fresh)
        fresh.sync(entry_path(0))
        _write_entry(fresh, 1, "rebuilt", Manifest(list(_current_files(manifests, on_disk)), [], 1, 0))
        if storage.exists(LOG):
            shutil.move(storage.url(LOG), aside / LOG)
        shutil.move(fresh.url(LOG), storage.url(LOG))
    storage.sync(LOG)
    return aside


def _current_files(newest_first: list[Manifest], on_disk: set[str]) -> Iterator[DataFile]:
    """Leaves out the manifest of a killed writer, which shows by a later commit having done the same work."""
    retired: set[str] = set()
    held: set[tuple[str, str]] = set()
    for manifest in newest_first:
        files = [file for file in manifest.added if file.path in on_disk and file.path not in retired]
        rows = {(table_of(file.path), run_id) for file in files for run_id in file.run_ids}
        # Only these tables get rows of one run from several commits.
        rows = {row for row in rows if row[0] not in ("acceptances", "findings", "diagnostics")}
        if retired.isdisjoint(manifest.retired) and held.isdisjoint(rows):
            retired.update(manifest.retired)
            held.update(rows)
            yield from files
