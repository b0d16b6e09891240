"""Which code is measured: the folder as it is, or a commit that a ref names."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from warehouse.errors import InputError, RunError
from warehouse.git import Commit, ask_git, find_commit

FETCH_SECONDS = 600
_CI_BRANCH_VARIABLES = ("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME", "BUILDKITE_BRANCH", "CIRCLE_BRANCH")
_PULL_REQUEST_VARIABLES = ("GITHUB_HEAD_REF", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME")


@dataclass(frozen=True)
class Revision:
    """`in_place` means the user's own folder; anything else is built in a private checkout."""

    commit: Commit | None
    branch: str | None
    dirty: bool
    in_place: bool


def baseline_branch(folder: Path) -> str | None:
    """The repository's own main branch."""
    if remote := ask_git(folder, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"):
        return remote.removeprefix("origin/")
    branches = (ask_git(folder, "branch", "--all", "--format=%(refname:short)") or "").split("\n")
    usual = (name for name in ("main", "master", "trunk") if name in branches or f"origin/{name}" in branches)
    return next(usual, None) or ask_git(folder, "branch", "--show-current") or None


def as_it_is(folder: Path, baseline: str | None) -> Revision:
    commit = find_commit(folder, "HEAD")
    if commit is None:
        return Revision(None, None, dirty=False, in_place=True)
    branch = (
        ask_git(folder, "branch", "--show-current")
        or next(filter(None, map(os.environ.get, _CI_BRANCH_VARIABLES)), None)
        or _branch_holding(folder, commit, baseline)
    )
    # A fork's pull request may come from a branch of the baseline's name.
    if branch == baseline and any(os.environ.get(name) == branch for name in _PULL_REQUEST_VARIABLES):
        branch = f"pull-request/{branch}"
    return Revision(commit, branch, bool(edited_files(folder)), in_place=True)


def edited_files(folder: Path) -> list[str]:
    """Results and build products are untracked files, so only changes to tracked ones count."""
    status = ask_git(folder, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no") or ""
    return [line.split(maxsplit=1)[-1] for line in status.splitlines()]


def at_ref(folder: Path, ref: str, baseline: str | None, *, followed: bool = False) -> Revision:
    commit = find_commit(folder, ref)
    if commit is None:
        if ask_git(folder, "rev-parse", "--git-dir") is None:
            raise InputError(f"cannot measure {ref!r}: this is not a git repository", source=str(folder))
        raise InputError(
            f"{ref!r} is not a commit of this repository",
            source=str(folder),
            remedy="Name a branch, tag or hash, and fetch it first if it is new."
            + (f" The baseline branch is {baseline}." if baseline and baseline != ref else ""),
        )
    full_name = ask_git(folder, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", ref) or ""
    if full_name.startswith("refs/heads/"):
        branch = full_name.split("/", 2)[2]
    elif full_name.startswith("refs/remotes/"):
        *_, remote, branch = full_name.split("/", 3)
        # Someone else's branch of the baseline's name counts only if the baseline holds its commit.
        if branch == baseline and remote != "origin" and not followed:
            branch = _branch_holding(folder, commit, baseline)
    else:
        branch = _branch_holding(folder, commit, baseline)
    return Revision(commit, branch, dirty=False, in_place=False)


def _branch_holding(folder: Path, commit: Commit, baseline: str | None) -> str:
    """A commit with no branch at all would count towards baselines, so one that is off them is "detached"."""
    for tip in (f"refs/heads/{baseline}", f"refs/remotes/origin/{baseline}") if baseline else ():
        if baseline and commit.sha in (ask_git(folder, "rev-list", "--first-parent", tip, "--") or ""):
            return baseline
    return "detached"


def fetch(folder: Path, ref: str | None = None) -> list[str]:
    """Fetches the remote that `ref` names, or all, and lists them. The user's branches and files stay as they are."""
    remotes = [name for name in (ask_git(folder, "remote") or "").split() if ref is None or ref.startswith(f"{name}/")]
    for remote in remotes:
        try:
            subprocess.run(
                ["git", "-C", str(folder), "fetch", "--quiet", "--", remote],
                env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=FETCH_SECONDS,
                check=True,
            )
        except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
            raise RunError(
                f"cannot fetch {remote}: {str(error.stderr or 'no answer').strip()}",
                source=str(folder),
                remedy=f"Check that `git fetch {remote}` works there without a password.",
            ) from None
    return remotes
