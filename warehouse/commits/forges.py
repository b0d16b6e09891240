"""Where a repository's commits are on the web."""

import re
from pathlib import Path

from warehouse.git import ask_git

# Either scheme://[user@]host[:port]/path or, as scp has it, [user@]host:path.
_REMOTE = re.compile(r"(?:(https?|ssh|git)://(?:[^/]*@)?([\w.-]+)(:\d+)?/|(?:[^/@]*@)?([\w-]+\.[\w.-]+):/?)([\w./~-]+)")


def commit_pages(folder: Path) -> str | None:
    """What precedes the hash in a commit's address on the forge of `origin`, without the remote's login."""
    if not (remote := _REMOTE.fullmatch(ask_git(folder, "config", "remote.origin.url") or "")):
        return None
    scheme, host, port, scp_host, path = remote.groups()
    site = f"{scheme}://{host}{port or ''}" if scheme in ("http", "https") else f"https://{host or scp_host}"
    page = "commits" if site.endswith("bitbucket.org") else "commit"
    return f"{site}/{path.rstrip('/').removesuffix('.git')}/{page}/"
