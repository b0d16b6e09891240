"""A warehouse in a bucket. deltalake writes the log, and s3fs all other files."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import IO

import duckdb

from warehouse.errors import StoreError
from warehouse.store.locations.storage import Listed, Storage

try:
    from botocore.exceptions import BotoCoreError  # type: ignore[import-untyped,import-not-found,unused-ignore]
    from botocore.session import Session  # type: ignore[import-untyped,import-not-found,unused-ignore]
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
        with _as_os_error():
            self._configure()

    def _configure(self) -> None:
        """The two clients read different settings by themselves, so botocore's reading is handed to both."""
        session = Session()
        region = os.environ.get("AWS_REGION") or session.get_config_variable("region")
        endpoint = (
            os.environ.get("AWS_ENDPOINT_URL_S3")
            or os.environ.get("AWS_ENDPOINT_URL")
            or session.get_scoped_config().get("endpoint_url")
        )
        self._bucket = S3FileSystem(
            use_listings_cache=False,
            default_cache_type="none",
            skip_instance_cache=True,
            client_kwargs={"region_name": region, "endpoint_url": endpoint},
        )
        options = {"AWS_REGION": region}
        # Given an endpoint, deltalake looks for credentials in the environment only, and not in a profile.
        if endpoint:
            options |= {"AWS_ENDPOINT_URL": endpoint, "AWS_ALLOW_HTTP": str(endpoint.startswith("http://")).lower()}
            if credentials := session.get_credentials():
                key, secret, token = credentials.get_frozen_credentials()[:3]
                options |= {"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret, "AWS_SESSION_TOKEN": token}
        self.delta_options = {name: value for name, value in options.items() if value}

    @_as_os_error()
    def open(self, path: str) -> IO[bytes]:
        return BytesIO(self._bucket.cat_file(self.url(path)))

    @_as_os_error()
    def exists(self, path: str) -> bool:
        return bool(self._bucket.exists(self.url(path)))

    @_as_os_error()
    def require_exclusive_writes(self) -> None:
        probe = self.url(f"_probe-{uuid.uuid4().hex}")
        self._bucket.pipe_file(probe, b"first")
        try:
            with suppress(OSError):
                self._bucket.pipe_file(probe, b"second", mode="create")
            if self._bucket.cat_file(probe) != b"first":
                raise StoreError(
                    "this server ignores If-None-Match, so two writers could lose each other's runs",
                    source=self.home,
                    remedy="Use a server that supports conditional writes.",
                )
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
