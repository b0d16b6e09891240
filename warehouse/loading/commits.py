"""Looks up the commits that an input names. A table of old history names thousands."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from warehouse.git import Commit, ask_git

# Few enough for one command line.
_HASHES_AT_ONCE = 500


def known_commits(folder: Path, names: Iterable[str | None]) -> dict[str, Commit]:
    """Those that the repository around `folder` has. A name such as v1.0 may be another repository's; a hash cannot."""
    hashes = sorted({name for name in names if name and re.fullmatch(r"[0-9a-f]{7,64}", name)})
    is_shallow = ask_git(folder, "rev-parse", "--is-shallow-repository") if hashes else None
    if is_shallow is None:
        return {}
    seconds: dict[str, int] = {}
    depths: dict[str, int] = {}
    walk = ("rev-list", "--ignore-missing", "--first-parent", "--parents", "--timestamp", "--topo-order", "--reverse")
    for start in range(0, len(hashes), _HASHES_AT_ONCE):
        for line in (ask_git(folder, *walk, *hashes[start : start + _HASHES_AT_ONCE], "--") or "").splitlines():
            timestamp, sha, *parents = line.split()
            seconds[sha] = int(timestamp)
            depths[sha] = 1 + (depths.get(parents[0], 0) if parents else 0)
    shas = sorted(seconds)
    found = {}
    for name in hashes:
        place = bisect_left(shas, name)
        matches = [sha for sha in shas[place : place + 2] if sha.startswith(name)]
        if len(matches) == 1:
            (sha,) = matches
            # A shallow clone counts only the commits that it has, which would misorder history.
            depth = None if is_shallow == "true" else depths[sha]
            found[name] = Commit(sha, datetime.fromtimestamp(seconds[sha], UTC), depth)
    return found
