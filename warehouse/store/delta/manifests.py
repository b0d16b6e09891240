"""What the Delta log cannot say about a commit's files: their checksums, their runs, and what they replaced.

Queries never read manifests. They serve `check`, its repairs and the clean-up.
"""

import json
import zlib
from dataclasses import asdict, dataclass
from pathlib import PurePosixPath
from typing import IO

from warehouse.store.locations.storage import Storage

MANIFESTS = "_manifests"


@dataclass(frozen=True)
class DataFile:
    path: str
    size: int
    rows: int
    crc32: int
    run_ids: list[str]
    # The files that it replaced. They hold its rows, and perhaps those of other runs.
    made_from: list[str]

    def stats(self) -> str:
        """The file's statistics, as the Delta log holds them."""
        return json.dumps({"numRecords": self.rows})


@dataclass(frozen=True)
class Manifest:
    added: list[DataFile]
    retired: list[str]
    # The entry of the log that it was about to write. A writer killed at that point leaves a manifest too.
    version: int
    written_at: float

    def encoded(self) -> bytes:
        return json.dumps(asdict(self)).encode()


def manifest_path(commit_id: str) -> str:
    return f"{MANIFESTS}/{commit_id}.json"


def commit_of(path: str) -> str:
    """The id of the commit that wrote a data file or a manifest."""
    return PurePosixPath(path).stem.partition("-")[0]


def read_manifest(storage: Storage, commit_id: str) -> Manifest | None:
    """A commit's manifest, or None if it is missing or unreadable."""
    try:
        fields = json.loads(storage.read(manifest_path(commit_id)) or b"")
        return Manifest(**fields | {"added": [DataFile(**file) for file in fields["added"]]})
    except (ValueError, KeyError, TypeError):
        return None


def all_manifests(storage: Storage) -> list[tuple[str, Manifest]]:
    """The readable ones with the ids of their commits, newest first."""
    read = ((commit_of(path), read_manifest(storage, commit_of(path))) for path in storage.listing(MANIFESTS))
    return sorted(((name, found) for name, found in read if found), key=lambda pair: -pair[1].written_at)


def described(storage: Storage, path: str) -> DataFile | None:
    manifest = read_manifest(storage, commit_of(path))
    return next((file for file in manifest.added if file.path == path), None) if manifest else None


def checksum(file: IO[bytes]) -> int:
    crc = 0
    while block := file.read(1 << 20):
        crc = zlib.crc32(block, crc)
    return crc


def fault_in(storage: Storage, file: DataFile) -> str | None:
    """How the file differs from what was written, or None if it does not."""
    try:
        with storage.open(file.path) as content:
            return None if checksum(content) == file.crc32 else "damaged"
    except FileNotFoundError:
        return "missing"
