"""One piece of damage."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from warehouse.home import local_folder


@dataclass(frozen=True)
class Finding:
    """A piece of damage. `file` is relative to the warehouse's folder."""

    file: str | None
    problem: str
    run_ids: Sequence[str] = ()
    repair: str | None = None


def set_aside_path(home: str, name: str) -> Path:
    """Where a repair keeps what it takes out of the warehouse. Nothing there is ever cleaned up."""
    folder = local_folder(home) / "damaged"
    folder.mkdir(exist_ok=True)
    return folder / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}-{name.replace('/', '-')}"
