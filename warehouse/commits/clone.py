"""Reads commits from a clone, many at a time. A table of old history names thousands."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from warehouse.git import Commit, ask_git, is_shallow

# With --missing, a partial clone does not ask its remote for a hash that it lacks.
_WALK = ("rev-list", "--ignore-missing", "--missing=allow-any", "--parents", "--timestamp", "--topo-order", "--reverse")


@dataclass(frozen=True)
class Ancestry:
    """Some commits of a clone and all their ancestors there, oldest first. `seconds` are their commit times."""

    parents: dict[str, list[str]]
    seconds: dict[str, int]
    is_shallow: bool

    def resolve(self, hashes: Iterable[str]) -> dict[str, str]:
        """The full hash of each that is the start of exactly one commit here."""
        shas, found = sorted(self.parents), {}
        for name in hashes:
            place = bisect_left(shas, name)
            matches = [sha for sha in shas[place : place + 2] if sha.startswith(name)]
            if len(matches) == 1:
                found[name] = matches[0]
        return found

    def commits(self, hashes: Iterable[str]) -> dict[str, Commit]:
        depths: dict[str, int] = {}
        for sha, parents in self.parents.items():
            depths[sha] = 1 + (depths.get(parents[0], 0) if parents else 0)
        return {
            name: Commit(sha, datetime.fromtimestamp(self.seconds[sha], UTC), None if self.is_shallow else depths[sha])
            for name, sha in self.resolve(hashes).items()
        }

    def root_of(self, sha: str) -> str | None:
        """The first commit of the repository, along first parents. A shallow clone does not have it."""
        while not self.is_shallow and self.parents[sha]:
            sha = self.parents[sha][0]
        return None if self.is_shallow else sha


def hashes_among(names: Iterable[str | None]) -> set[str]:
    """A name such as v1.0 may be another repository's, so only hashes are looked up."""
    return {name for name in names if name and re.fullmatch(r"[0-9a-f]{7,64}", name)}


def read_ancestry(folder: Path, hashes: Collection[str]) -> Ancestry:
    """Hashes that the clone lacks are passed over. Outside a repository the result is empty."""
    listing = ask_git(folder, *_WALK, "--stdin", stdin=_lines(hashes)) if hashes else None
    rows = [line.split() for line in (listing or "").splitlines()]
    parents = {sha: others for _, sha, *others in rows}
    ancestry = Ancestry(parents, {sha: int(seconds) for seconds, sha, *_ in rows}, bool(rows) and is_shallow(folder))
    # git lists no parents where a shallow clone ends, but the commits themselves still name them.
    for sha in [sha for sha in parents if not parents[sha]] if ancestry.is_shallow else ():
        header = (ask_git(folder, "cat-file", "commit", sha) or "").partition("\n\n")[0]
        parents[sha] = re.findall(r"^parent (\w+)$", header, re.MULTILINE)
    return ancestry


def subjects_and_authors(folder: Path, shas: Collection[str]) -> dict[str, tuple[str, str]]:
    options = ("--no-walk", "--stdin", "--no-show-signature", "--encoding=UTF-8", "--format=%H%x00%s%x00%aN")
    listing = ask_git(folder, "log", *options, stdin=_lines(shas)) if shas else None
    text = (listing or "").encode(errors="replace").decode()
    return {sha: (subject, author) for sha, subject, author in re.findall(r"(\w+)\0(.*)\0(.*)", text)}


def _lines(words: Iterable[str]) -> str:
    return "".join(f"{word}\n" for word in words)
