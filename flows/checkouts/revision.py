"""Which code is measured: the folder as it is, or a commit that a ref names."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from flows.checkouts.working_tree import Edits, WorkingTree
from flows.suite.config import Suite
from warehouse.commits.branches import Baseline
from warehouse.errors import InputError, RunError
from warehouse.git import Commit, ask_git, find_commit, run_git, working_tree

FETCH_SECONDS = 600


@dataclass(frozen=True)
class Revision:
    """Code to measure: the user's own folder if it is `in_place`, else a commit in a private checkout.

    `tree` is the working tree of a folder that is at a commit.
    """

    commit: Commit | None
    branch: str | None
    in_place: bool
    tree: WorkingTree | None = None

    @property
    def sha(self) -> str | None:
        return self.commit.sha if self.commit else None

    @property
    def edits(self) -> Edits:
        return self.tree.at_start if self.tree else Edits()


def as_it_is(folder: Path, suite: Suite, baseline: Baseline, home: Path) -> Revision:
    commit, root = find_commit(folder, "HEAD"), working_tree(folder)
    if commit is None or root is None:
        return Revision(None, None, in_place=True)
    return Revision(
        commit, baseline.branch_checked_out(folder, commit.sha), True, WorkingTree(root, folder, suite, home)
    )


def at_ref(folder: Path, ref: str, baseline: Baseline) -> Revision:
    commit = find_commit(folder, ref)
    if commit is None:
        if ask_git(folder, "rev-parse", "--git-dir") is None:
            raise InputError(f"cannot measure {ref!r}: this is not a git repository", source=str(folder))
        raise InputError(
            f"{ref!r} is not a commit of this repository",
            source=str(folder),
            remedy="Name a branch, tag or hash, and fetch it first if it is new."
            + (f" The baseline branch is {baseline.name}." if baseline.name not in (None, ref) else ""),
        )
    full_name = ask_git(folder, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", ref) or ""
    if full_name.startswith("refs/heads/"):
        branch = full_name.split("/", 2)[2]
    elif full_name.startswith("refs/remotes/"):
        *_, remote, branch = full_name.split("/", 3)
        # Someone else's branch of the baseline's name counts only if the baseline holds its commit.
        if branch == baseline.name and remote != "origin" and ref != baseline.follow:
            branch = baseline.branch_of(folder, commit.sha)
    else:
        branch = baseline.branch_of(folder, commit.sha)
    return Revision(commit, branch, in_place=False)


def fetch(folder: Path, ref: str | None = None) -> list[str]:
    """Fetches the remote that `ref` names, or all, and lists them. The user's branches and files stay as they are."""
    remotes = [name for name in (ask_git(folder, "remote") or "").split() if ref is None or ref.startswith(f"{name}/")]
    for remote in remotes:
        try:
            done = run_git(
                folder, "fetch", "--quiet", "--", remote, env={"GIT_TERMINAL_PROMPT": "0"}, timeout=FETCH_SECONDS
            )
            problem = done.stderr.strip() if done.returncode else None
        except subprocess.TimeoutExpired:
            problem = "no answer"
        if problem is not None:
            remedy = f"Check that `git fetch {remote}` works there without a password."
            raise RunError(f"cannot fetch {remote}: {problem}", source=str(folder), remedy=remedy)
    return remotes
