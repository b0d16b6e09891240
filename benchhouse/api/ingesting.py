import os
from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING

from warehouse.home import Home

if TYPE_CHECKING:
    from warehouse.loading.ingest import Ingested


def ingest(
    path: str | os.PathLike[str],
    *,
    home: Home = None,
    format: str | None = None,
    label: str | None = None,
    suite: str | None = None,
    backend: str | None = None,
    device: str | None = None,
    host: str | None = None,
    commit: str | None = None,
    at: datetime | str | None = None,
    tags: Mapping[str, str] | None = None,
    keep_source: bool = False,
    encoding: str | None = None,
) -> "list[Ingested]":
    """Lands a file or result folder and returns its runs: one, unless a `table` file holds several."""
    from warehouse.loading.flags import Flags, moment
    from warehouse.loading.ingest import Ingestion
    from warehouse.loading.opening import opened
    from warehouse.store.database import Database

    flags = Flags(format, label, suite, backend, device, host, commit, moment(at), tags or {}, keep_source, encoding)
    with opened(path, flags.encoding) as source, Database(home) as database, Ingestion(database, flags) as ingestion:
        return ingestion.ingest(source)
