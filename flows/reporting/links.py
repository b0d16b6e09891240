"""The web addresses that artifacts and alerts lead to."""

import os
from contextlib import suppress
from pathlib import Path

from flows.orchestration.prefect_server import prefect_folder
from warehouse.commits.forges import commit_pages


def dashboard_record(home: str) -> Path:
    """Where `serve` notes the address of its dashboard."""
    return prefect_folder(home) / "dashboard-address"


def dashboard_address(home: str) -> str | None:
    if published := os.environ.get("BENCHHOUSE_DASHBOARD_URL"):
        return published
    with suppress(OSError):
        return dashboard_record(home).read_text()
    return None


def commit_address(folder: Path, sha: str) -> str | None:
    pages = commit_pages(folder)
    return pages and pages + sha
