"""Private checkouts of single commits, kept in the home so that their builds can be used again."""

import os
import shutil
import subprocess
from pathlib import Path

from flows.locks import try_lock
from flows.suite.revision import Revision
from warehouse.errors import RunError
from warehouse.git import ask_git
from warehouse.loading.run import short_hash

KEPT_CHECKOUTS = 8
_CARGO_FOLDERS = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")


class Checkout:
    """Where a revision of a suite is built: `folder` is the suite's folder, somewhere under `root`.

    Hold the lock named `lock_name` while using it.
    """

    def __init__(self, suite_folder: Path, revision: Revision, local_home: Path) -> None:
        self.revision = revision
        self.root = self.folder = suite_folder
        if not revision.in_place and revision.commit:
            self._repository = Path(ask_git(suite_folder, "rev-parse", "--show-toplevel") or suite_folder)
            self.root = local_home / "checkouts" / short_hash(self._repository) / revision.commit.sha[:16]
            self.folder = self.root / suite_folder.relative_to(self._repository)
        self.lock_name = _lock_name(self.root)

    @property
    def records(self) -> Path | None:
        """Where a private checkout remembers its builds."""
        return None if self.revision.in_place else self.root / ".git" / "benchhouse"

    @property
    def env(self) -> dict[str, str]:
        """Checkouts that share a cargo build folder are taken for each other, and one's binary would run for both."""
        shared = [] if self.revision.in_place else [name for name in _CARGO_FOLDERS if name in os.environ]
        return dict.fromkeys(shared, str(self.folder / "target"))

    def prepare(self) -> None:
        if self.records is None or self.revision.commit is None:
            return
        sha = self.revision.commit.sha
        if not self.records.is_dir() or ask_git(self.root, "rev-parse", "HEAD") != sha:
            shutil.rmtree(self.root, ignore_errors=True)
            self._create(sha)
        # --force undoes whatever an earlier build did to tracked files.
        _git(self.root, "checkout", "--force", "--detach", sha)
        if (self.root / ".gitmodules").exists():
            _git(self.root, "submodule", "update", "--init", "--recursive")
        self.records.mkdir(exist_ok=True)
        self.root.touch()
        self._remove_least_used()
        if not self.folder.is_dir():
            raise RunError(f"the folder {self.folder.relative_to(self.root)} does not exist at commit {sha[:10]}")

    def _create(self, sha: str) -> None:
        """A repository that borrows the user's objects. `git worktree` would leave traces in theirs, and
        `git clone --shared` does not borrow from a shallow one."""

        def source(*arguments: str) -> str:
            return ask_git(self._repository, *arguments) or ""

        self.root.mkdir(parents=True)
        _git(self.root, "init", "--template=", f"--object-format={source('rev-parse', '--show-object-format')}")
        theirs, ours = self._repository / source("rev-parse", "--git-common-dir"), self.root / ".git"
        (ours / "objects/info/alternates").write_text(f"{theirs / 'objects'}\n")
        if (theirs / "shallow").exists():
            shutil.copyfile(theirs / "shallow", ours / "shallow")
        # Builds ask `git describe` for their version, and submodules may be relative to the origin.
        if tags := source("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"):
            (ours / "packed-refs").write_text(f"{tags}\n")
        _git(self.root, "remote", "add", "--", "origin", source("remote", "get-url", "origin") or str(self._repository))
        if source("config", "--get-regexp", r"^remote\..*\.promisor$"):
            # Makes a partial clone fetch the commit's files, all at once.
            source("diff", "--shortstat", source("hash-object", "-t", "tree", os.devnull), sha)

    def _remove_least_used(self) -> None:
        for root in sorted(self.root.parent.iterdir(), key=_last_use, reverse=True)[KEPT_CHECKOUTS:]:
            if lock := try_lock(_lock_name(root), "cleaning up"):
                with lock:
                    shutil.rmtree(root, ignore_errors=True)


def _last_use(root: Path) -> float:
    try:
        return root.stat().st_mtime
    except FileNotFoundError:
        return 0


def _lock_name(root: Path) -> str:
    return f"folder-{short_hash(root)}"


def _git(folder: Path, *arguments: str) -> None:
    command = ["git", "-C", str(folder), "-c", "core.hooksPath=/dev/null", *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise RunError(f"git {arguments[0]} failed: {done.stderr.strip()}", source=str(folder))
