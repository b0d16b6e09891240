"""Private checkouts of single commits, kept so that their builds can be used again."""

import os
import re
import shutil
from functools import cached_property
from pathlib import Path

from flows.checkouts.borrowing import check_out
from flows.checkouts.cargo_dependencies import copy_dependencies
from flows.checkouts.overlay import Overlay, wanted_files
from flows.checkouts.revision import Revision
from flows.system.locks import try_lock
from warehouse.errors import RunError
from warehouse.git import ask_git, working_tree
from warehouse.home import cache_folder
from warehouse.loading.run import short_hash

KEPT_CHECKOUTS = 8


class Checkout:
    """Where a revision of a suite is built: `folder` is the suite's folder, somewhere under `root`.

    `repository` is the user's own working tree, and `private_roots` the folder with all private checkouts of it.
    Hold the lock named `lock_name` while using it.
    """

    def __init__(self, suite_folder: Path, revision: Revision, local_home: Path, overlay: Overlay) -> None:
        self._overlay = overlay
        self.revision = revision
        self.root = self.folder = suite_folder
        self.repository = working_tree(suite_folder) or suite_folder
        # Inside the user's tree, tools would look upwards and find its cargo config, workspace or node_modules.
        place = cache_folder() if local_home.is_relative_to(self.repository) else local_home
        self.private_roots = place.resolve() / "checkouts" / short_hash(self.repository)
        if not revision.in_place and revision.commit:
            self.root = self.private_roots / revision.commit.sha[:16]
            self.folder = self.root / suite_folder.relative_to(self.repository)
        self.lock_name = _lock_name(self.root)

    @property
    def code(self) -> Path:
        """The top of the working tree that is measured."""
        return self.repository if self.revision.in_place else self.root

    @cached_property
    def worktrees(self) -> list[Path]:
        """The user's working trees of this repository, `repository` among them."""
        listing = ask_git(self.repository, "worktree", "list", "--porcelain") or ""
        linked = {Path(path).resolve() for path in re.findall(r"^worktree (.*)\nHEAD ", listing, re.MULTILINE)}
        return sorted({self.repository, *linked}, reverse=True)

    @property
    def records(self) -> Path | None:
        """Where a private checkout remembers its builds. It exists once the checkout is whole."""
        return None if self.revision.in_place else self.root / ".git" / "benchhouse-builds"

    def prepare(self) -> None:
        if self.records is None or self.revision.commit is None:
            return
        sha = self.revision.commit.sha
        laid_over, mark = self._overlay.hash or "", self.records / "overlay"
        is_new = not mark.is_file() or mark.read_text() != laid_over or ask_git(self.root, "rev-parse", "HEAD") != sha
        if is_new:
            shutil.rmtree(self.root, ignore_errors=True)
        check_out(self.repository, sha, self.root)
        self._redirect_links()
        self._overlay.copy_to(self.folder, is_new=is_new)
        if is_new:
            copy_dependencies([root for root in self._by_last_use() if root != self.root], self.root)
        self.records.mkdir(exist_ok=True)
        mark.write_text(laid_over)
        self.root.touch()
        self._remove_least_used()
        if not self.folder.is_dir():
            raise RunError(f"the folder {self.folder.relative_to(self.root)} does not exist at commit {sha[:10]}")

    def advice_on(self, output: str) -> str | None:
        """What to do about a command that has failed here, if it was for want of a file."""
        return None if self.revision.in_place else wanted_files(self._overlay.folder, self.folder, output)

    def _redirect_links(self) -> None:
        """Points tracked links that lead to a file of the user's tree at the same file of this commit."""
        listing = ask_git(self.root, "ls-files", "-z", "--stage") or ""
        for link in (self.root / name for name in re.findall(r"(?:^|\0)120000 [^\t]*\t([^\0]+)", listing)):
            target = Path(os.path.realpath(link))
            tree = next((tree for tree in self.worktrees if target.is_relative_to(tree)), None)
            own = self.root / target.relative_to(tree) if tree and not target.is_relative_to(self.root) else link
            if own != link and own.exists():
                link.unlink()
                link.symlink_to(own)

    def _by_last_use(self) -> list[Path]:
        return sorted(self.private_roots.iterdir(), key=_last_use, reverse=True)

    def _remove_least_used(self) -> None:
        for root in self._by_last_use()[KEPT_CHECKOUTS:]:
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
