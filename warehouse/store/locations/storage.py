"""Where a warehouse's files are: a folder, or a bucket (s3.py). Paths are relative to its root."""

import errno
import fcntl
import os
import shutil
import tempfile
import weakref
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

import duckdb

from warehouse.errors import StoreError
from warehouse.home import S3


class Listed(NamedTuple):
    size: int
    modified: float


class Storage(ABC):
    """Every failure is an OSError."""

    is_local = False

    def __init__(self, home: str) -> None:
        self.home = home
        self.root = f"{home}/warehouse"
        self.delta_options: dict[str, str] = {}

    def url(self, path: str) -> str:
        return f"{self.root}/{path}"

    def read(self, path: str) -> bytes | None:
        try:
            with self.open(path) as file:
                return file.read()
        except FileNotFoundError:
            return None

    @abstractmethod
    def open(self, path: str) -> IO[bytes]: ...

    @abstractmethod
    def exists(self, path: str) -> bool: ...

    @abstractmethod
    def require_exclusive_writes(self) -> None:
        """Raises a StoreError unless the storage can keep two writers from both writing one entry of the log."""

    @abstractmethod
    def listing(self, folder: str) -> dict[str, Listed]:
        """The files directly in a folder, by path."""

    @abstractmethod
    def publish(self, scratch: Path, path: str) -> None:
        """Moves a file of this machine in. It appears whole or not at all, and survives a power cut."""

    @abstractmethod
    def delete(self, path: str) -> None: ...

    @abstractmethod
    def sync(self, path: str) -> None:
        """Makes a file that deltalake wrote survive a power cut."""

    @abstractmethod
    def admit(self, connection: duckdb.DuckDBPyConnection) -> None:
        """Lets the connection read this storage."""

    @abstractmethod
    def hold(self) -> None:
        """Tells clean-ups that the files are being read, until `release` or the end of this object."""

    @abstractmethod
    def release(self) -> None: ...

    @abstractmethod
    def has_other_readers(self) -> bool:
        """Whether another process may be reading. True also where it cannot be known."""


class FolderStorage(Storage):
    is_local = True
    _lock: int | None = None

    def open(self, path: str) -> IO[bytes]:
        return Path(self.url(path)).open("rb")

    def exists(self, path: str) -> bool:
        return Path(self.url(path)).exists()

    def require_exclusive_writes(self) -> None:
        # deltalake claims an entry by making a hard link.
        with tempfile.TemporaryDirectory(dir=self.home) as folder:
            (probe := Path(folder, "probe")).touch()
            try:
                os.link(probe, probe.with_name("link"))
            except OSError as error:
                if error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise
                raise StoreError(
                    "this file system has no hard links, which keep two writers from losing each other's runs",
                    source=self.home,
                    remedy="Choose a folder on another file system, or a bucket, with --home or BENCHHOUSE_HOME.",
                ) from error

    def listing(self, folder: str) -> dict[str, Listed]:
        found = {}
        with suppress(FileNotFoundError), os.scandir(self.url(folder)) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    if entry.is_file():
                        found[f"{folder}/{entry.name}"] = Listed(entry.stat().st_size, entry.stat().st_mtime)
        return found

    def publish(self, scratch: Path, path: str) -> None:
        target = Path(self.url(path))
        if not target.parent.is_dir():
            target.parent.mkdir(exist_ok=True)
            _fsync(target.parent.parent)
        shutil.move(scratch, target)
        self.sync(path)

    def delete(self, path: str) -> None:
        Path(self.url(path)).unlink(missing_ok=True)

    def sync(self, path: str) -> None:
        _fsync(Path(self.url(path)))
        _fsync(Path(self.url(path)).parent)

    def admit(self, connection: duckdb.DuckDBPyConnection) -> None:
        """DuckDB reads folders by itself."""

    def hold(self) -> None:
        # Locking the folder itself needs no write permission, and ends with the process.
        if self._lock is None:
            with suppress(OSError):
                self._lock = os.open(self.root, os.O_RDONLY)
                self._close_lock = weakref.finalize(self, os.close, self._lock)
                fcntl.flock(self._lock, fcntl.LOCK_SH)

    def release(self) -> None:
        if self._lock is not None:
            self._close_lock()
            self._lock = None

    def has_other_readers(self) -> bool:
        if self._lock is None:
            return True
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return True
        finally:
            with suppress(OSError):
                fcntl.flock(self._lock, fcntl.LOCK_SH)
        return False


def _fsync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
        # On macOS, fsync leaves the data in the drive's cache. Some of its file systems offer no more than that.
        if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
            with suppress(OSError):
                fcntl.fcntl(descriptor, full_sync)
    finally:
        os.close(descriptor)


def storage_at(home: str) -> Storage:
    if home.startswith(S3):
        from warehouse.store.locations.s3 import S3Storage

        return S3Storage(home)
    return FolderStorage(home)
