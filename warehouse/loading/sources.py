"""Keeps input files and logs with their run."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from warehouse.decoding import storable
from warehouse.masking import Mask
from warehouse.readers.input.prefetch import prefetched
from warehouse.readers.input.source import Source
from warehouse.readers.records import Reader
from warehouse.readers.registry import readers_for
from warehouse.store.database import Database
from warehouse.store.landing import Landing

# Part of every run's identity, so it can never change.
_HASHED_PIECE_BYTES = 2 << 20


def files_of(source: Source, readers: Sequence[Reader] = ()) -> dict[str, Source]:
    """The source itself under the name "", or the files that the readers use in a folder."""
    if not source.is_folder:
        return {"": source}
    paths: set[Path] = {path for reader in readers if reader.members for path in reader.members(source.path)}
    return {storable(path.relative_to(source.path).as_posix()): Source(path) for path in sorted(paths)}


def content_of(source: Source, format: str | None = None) -> str:
    """SHA-256 over the members' names and the SHA-256 of each piece of their decompressed bytes."""
    digest = hashlib.sha256()
    for member, file in files_of(source, readers_for(source, format) if source.is_folder else ()).items():
        digest.update(f"\0{member}\0".encode())
        digest.update(b"".join(prefetched(_sha256, file.blocks(_HASHED_PIECE_BYTES))))
    return digest.hexdigest()


def _sha256(block: bytes) -> bytes:
    return hashlib.sha256(block).digest()


def keep(landing: Landing, run_id: str, role: str, name: str, files: dict[str, Source]) -> None:
    """Stores files with a run. `role` is "input" if they were parsed, "log" if printed, and "output" if both."""
    mask = Mask()
    for member, file in files.items():
        # Masking would break a Parquet file.
        is_text = mask and not next(file.blocks(4), b"").startswith(b"PAR1")
        for piece, block in enumerate(mask.blocks(file.blocks()) if is_text else file.blocks()):
            row = {"run_id": run_id, "role": role, "source": name, "member": member, "piece": piece, "bytes": block}
            landing.add("sources", [row])


def kept_bytes(database: Database, run_id: str, source: str, member: str = "") -> Iterator[bytes]:
    """One kept file, a piece at a time."""
    file = "FROM stored_sources WHERE run_id = $1 AND source = $2 AND member = $3"
    for piece in database.query(f"SELECT piece {file} ORDER BY piece", run_id, source, member).column("piece"):
        yield from database.query(f"SELECT bytes {file} AND piece = $4", run_id, source, member, piece).column("bytes")
