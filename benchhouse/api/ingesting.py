import os
from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING

from warehouse.home import Home

if TYPE_CHECKING:
    from warehouse.loading.ingest import Ingested
    from warehouse.loading.opening import DataFrame


def ingest(
    path: "str | os.PathLike[str] | DataFrame",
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
    unit: str | None = None,
) -> "list[Ingested]":
    """Lands a file, a result folder or a data frame, and returns its runs: one, unless a table holds several."""
    from warehouse.loading.flags import Flags, moment
    from warehouse.loading.ingest import Ingestion
    from warehouse.loading.opening import opened, opened_frame
    from warehouse.store.database import Database

    format = format or (None if isinstance(path, str | os.PathLike) else "table")
    flags = Flags(
        format, label, suite, backend, device, host, commit, moment(at), tags or {}, keep_source, encoding, unit
    )
    opening = opened(path, flags.encoding, flags.unit) if isinstance(path, str | os.PathLike) else opened_frame(path)
    with opening as source, Database(home) as database, Ingestion(database, flags) as ingestion:
        return ingestion.ingest(source)
