"""A warehouse in a bucket. deltalake and s3fs both take the endpoint and credentials from the AWS_* variables."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import IO

import duckdb

from warehouse.errors import StoreError
from warehouse.store.storage import Listed, Storage

try:
    from botocore.exceptions import BotoCoreError  # type: ignore[import-untyped,import-not-found,unused-ignore]
    from s3fs import S3FileSystem
except ImportError as error:
    raise StoreError(
        "an s3:// home needs the s3 extra", remedy="Install benchhouse[s3]; in a clone: uv tool install '.[s3]'"
    ) from error


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except BotoCoreError as error:
        raise OSError(str(error)) from error


class S3Storage(Storage):
    def __init__(self, home: str) -> None:
        super().__init__(home)
        self._bucket = S3FileSystem(use_listings_cache=False, default_cache_type="none", skip_instance_cache=True)
        if endpoint := os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL"):
            self.delta_options = {
                "AWS_ENDPOINT_URL": endpoint,
                "AWS_ALLOW_HTTP": str(endpoint.startswith("http://")).lower(),
            }

    @_as_os_error()
    def open(self, path: str) -> IO[bytes]:
        return BytesIO(self._bucket.cat_file(self.url(path)))

    @_as_os_error()
    def exists(self, path: str) -> bool:
        return bool(self._bucket.exists(self.url(path)))

    @_as_os_error()
    def can_refuse_to_overwrite(self) -> bool:
        probe = self.url(f"_probe-{uuid.uuid4().hex}")
        self._bucket.pipe_file(probe, b"first")
        try:
            with suppress(OSError):
                self._bucket.pipe_file(probe, b"second", mode="create")
            return bool(self._bucket.cat_file(probe) == b"first")
        finally:
            self._bucket.rm_file(probe)

    @_as_os_error()
    def listing(self, folder: str) -> dict[str, Listed]:
        try:
            entries = self._bucket.ls(self.url(folder), detail=True)
        except FileNotFoundError:
            return {}
        return {
            f"{folder}/{Path(entry['name']).name}": Listed(entry["size"], entry["LastModified"].timestamp())
            for entry in entries
            if entry["type"] == "file"
        }

    @_as_os_error()
    def publish(self, scratch: Path, path: str) -> None:
        self._bucket.put_file(os.fspath(scratch), self.url(path))
        scratch.unlink()

    @_as_os_error()
    def delete(self, path: str) -> None:
        self._bucket.rm_file(self.url(path))

    def admit(self, connection: duckdb.DuckDBPyConnection) -> None:
        connection.register_filesystem(self._bucket)

    def sync(self, path: str) -> None:
        """An object is durable once it is put."""

    def hold(self) -> None:
        """A bucket has no locks, so readers rely on the grace period."""

    def release(self) -> None:
        """Nothing was held."""

    def has_other_readers(self) -> bool:
        return True
