"""The uncommitted changes in a working tree."""

import hashlib
import os
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from warehouse.errors import RunError
from warehouse.git import ask_git, run_git
from warehouse.home import SUITE_FILE
from warehouse.own_outputs import own_outputs

# A larger file is data, and its size and time stand for its content.
HASHED_BYTES = 16 << 20
_STATUS = ("status", "--porcelain", "-z", "--untracked-files=all", "--ignore-submodules=none", "--no-renames")


@dataclass(frozen=True)
class Edited:
    """Paths from the top of the working tree. `untracked` are those that git does not ignore."""

    tracked: list[str]
    untracked: list[str]


def edited_files(root: Path) -> Edited:
    """What differs from HEAD, also within submodules. benchhouse.toml and our own outputs are no part of the code."""
    entries = [(entry[:2], entry[3:]) for entry in _listed(root, "--no-optional-locks", *_STATUS)]
    tracked, untracked = {name for code, name in entries if code != "??"}, {n for code, n in entries if code == "??"}
    tracked |= _hidden_edits(root)
    for name in [name for name in tracked if (root / name / ".git").exists()]:
        inner = edited_files(root / name)
        tracked.update(f"{name}/{file}" for file in inner.tracked)
        untracked.update(f"{name}/{file}" for file in inner.untracked)
        if ask_git(root / name, "rev-parse", "HEAD") == ask_git(root, "rev-parse", f"HEAD:{name}"):
            tracked.remove(name)
    if untracked and (outputs := own_outputs()):
        untracked = {name for name in untracked if outputs.isdisjoint([root / name, *(root / name).parents])}
    return Edited(*(sorted(name for name in names if Path(name).name != SUITE_FILE) for names in (tracked, untracked)))


def edits_hash(root: Path, names: Iterable[str]) -> str:
    """The same for two sets of edited files only if they have the same names and contents."""
    states = [(name, _content_of(root / name)) for name in sorted(names)]
    return hashlib.sha256(ascii(states).encode()).hexdigest()[:16]


def _listed(root: Path, *arguments: str) -> list[str]:
    done = run_git(root, *arguments)
    if done.returncode:
        raise RunError(
            f"git cannot tell whether there are uncommitted changes: {done.stderr.strip()}",
            source=str(root),
            remedy="Make `git status` work in this folder.",
        )
    return done.stdout.split("\0")[:-1]


def _hidden_edits(root: Path) -> set[str]:
    """`git status` does not look at files that are marked assume-unchanged or skip-worktree."""
    marked = {}
    for entry in _listed(root, "ls-files", "-z", "-v", "--stage"):
        if entry[0] == "S" or entry[0].islower():
            about, _, name = entry.partition("\t")
            if (root / name).is_file() and not (root / name).is_symlink():
                marked[name] = about.split()[2]
    return {name for name, blob in marked.items() if ask_git(root, "hash-object", "--", name) != blob}


def _content_of(path: Path) -> object:
    try:
        status = path.lstat()
        if stat.S_ISLNK(status.st_mode):
            return os.fspath(path.readlink())
        if stat.S_ISDIR(status.st_mode):
            return ask_git(path, "rev-parse", "HEAD")
        if not stat.S_ISREG(status.st_mode) or status.st_size > HASHED_BYTES:
            return status.st_size, status.st_mtime_ns
        return status.st_mode & stat.S_IXUSR, _digest(path, status.st_size, status.st_ctime_ns)
    except OSError as error:
        return error.errno


@lru_cache(maxsize=100_000)
def _digest(path: Path, size: int, changed_at: int) -> str:
    """The size and the time tell the cache when the file is another."""
    return hashlib.sha256(path.read_bytes()).hexdigest()
