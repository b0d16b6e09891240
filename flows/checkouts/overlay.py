"""The key `overlay`: files of the user's folder that every private checkout gets in place of its own."""

import hashlib
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from flows.targets.files import files_under, matches
from warehouse.errors import InputError, RunError
from warehouse.git import ask_git
from warehouse.home import SUITE_FILE
from warehouse.loading.run import short_hash
from warehouse.reports.text import first_few

OVERLAY_TAG = "overlay"


@dataclass(frozen=True)
class Overlay:
    """`names` are what the patterns match in `folder`, and `files` has a hash of each file in them."""

    folder: Path
    names: Sequence[str] = ()
    files: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path, patterns: Sequence[str]) -> Self:
        for pattern in patterns:
            if not matches(folder, pattern):
                raise InputError(
                    f"overlay: nothing matches {pattern!r}",
                    source=str(folder / SUITE_FILE),
                    remedy="Create it, or take it out of `overlay`.",
                )
        names = sorted({name for pattern in patterns for name in matches(folder, pattern)})
        return cls(folder, names, {file: _digest(folder / file) for name in names for file in _files_in(folder, name)})

    @property
    def hash(self) -> str | None:
        return short_hash(self.files) if self.files else None

    def copy_to(self, checkout: Path, *, is_new: bool) -> None:
        """In a checkout that `is_new`, a folder is replaced whole. Later it may hold what a build has made."""
        for name in self.names:
            target = checkout / name
            if target.is_symlink() or target.is_file():
                _inside(checkout, target).unlink()
            elif target.is_dir() and is_new:
                shutil.rmtree(_inside(checkout, target))
            elif target.is_dir():
                for tracked in filter(None, (ask_git(target, "ls-files", "-z") or "").split("\0")):
                    _inside(checkout, target / tracked).unlink(missing_ok=True)
        for file, digest in self.files.items():
            target = _inside(checkout, checkout / file)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            # With its own time, so that a build tool takes it for unchanged from one copy to the next.
            shutil.copy2(self.folder / file, target)
            if _digest(target) != digest:
                raise RunError(f"{file}, of the overlay, has changed since the flow began", remedy="Start it again.")


def wanted_files(folder: Path, checkout: Path, output: str) -> str | None:
    """The remedy, if a failed command names files that the user's folder has and the checkout lacks."""
    listed = ask_git(folder, "ls-files", "-z", "--cached", "--others", "--directory") or ""
    words = set(re.findall(r"[\w.-]*\w", output))
    # Python names a module without its suffix, and cargo builds without a lock file until a dependency is too new.
    words |= {
        f"{word.rpartition('.')[2]}.py" for word in re.findall(r"(?:module named|import name) '([\w.]+)'", output)
    }
    words |= {f"{name}.rs" for name in re.findall(r"no bench target named `([\w-]+)`", output)}
    words |= {"Cargo.lock"} if re.search(r"requires rustc|failed to select a version|edition\d+", output) else set()
    named = [name for name in listed.split("\0") if Path(name).name in words and (folder / name).is_file()]
    lacking = [
        name
        for name in named
        if not (checkout / name).exists() or (name.endswith("Cargo.lock") and not ask_git(checkout, "ls-files", name))
        if not _is_built(folder / name) and _differs(folder / name, checkout / name)
    ]
    if not lacking:
        return None
    return (
        f"This commit lacks {first_few(lacking)}, which your folder has. "
        f'If it needs that, add overlay = ["{lacking[0]}"] at the top of {SUITE_FILE}.'
    )


def _files_in(folder: Path, name: str) -> list[str]:
    """What git ignores within a named folder is left out: it was built from the user's commit."""
    files = list(files_under(folder, name, skip=r"\.git|\.benchhouse|__pycache__"))
    ignored = set((ask_git(folder, "check-ignore", "-z", "--stdin", stdin="\0".join([name, *files])) or "").split("\0"))
    return files if name in ignored else [file for file in files if file not in ignored]


def _inside(checkout: Path, path: Path) -> Path:
    if not path.parent.resolve().is_relative_to(checkout.resolve()):
        raise RunError(f"overlay: at this commit, a link leads {path.relative_to(checkout)} out of the suite's folder")
    return path


def _is_built(path: Path) -> bool:
    with path.open("rb") as file:
        return b"\0" in file.read(1024)


def _differs(own: Path, other: Path) -> bool:
    return not other.is_file() or _digest(own) != _digest(other)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
