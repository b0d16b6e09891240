"""The web addresses that artifacts and alerts lead to."""

import os
import re
from contextlib import suppress
from pathlib import Path

from flows.orchestration.prefect_server import prefect_folder
from warehouse.git import ask_git

# Either scheme://[user@]host[:port]/path or, as scp has it, [user@]host:path.
_REMOTE = re.compile(r"(?:(https?|ssh|git)://(?:[^/]*@)?([\w.-]+)(:\d+)?/|(?:[^/@]*@)?([\w-]+\.[\w.-]+):/?)([\w./~-]+)")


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
    """The commit's page on the forge of the remote `origin`, without any login that the remote holds."""
    if not (remote := _REMOTE.fullmatch(ask_git(folder, "config", "remote.origin.url") or "")):
        return None
    scheme, host, port, scp_host, path = remote.groups()
    site = f"{scheme}://{host}{port or ''}" if scheme in ("http", "https") else f"https://{host or scp_host}"
    page = "commits" if site.endswith("bitbucket.org") else "commit"
    return f"{site}/{path.rstrip('/').removesuffix('.git')}/{page}/{sha}"
