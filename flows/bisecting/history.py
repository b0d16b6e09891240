"""The commits that a bisection searches."""

from pathlib import Path

from flows.checkouts.revision import at_ref
from warehouse.commits.branches import Baseline
from warehouse.errors import InputError
from warehouse.git import ask_git


def commits_between(folder: Path, good: str, bad: str) -> list[str]:
    """The commits from GOOD to BAD along first parents, so a merged branch counts as one commit."""
    first, last = (commit.sha for ref in (good, bad) if (commit := at_ref(folder, ref, Baseline(None)).commit))
    if first == last or ask_git(folder, "merge-base", "--is-ancestor", first, last) is None:
        raise InputError(f"{good} does not come before {bad}", remedy="Name the older commit first.")
    later = ask_git(folder, "rev-list", "--first-parent", "--ancestry-path", "--reverse", f"{first}..{last}", "--")
    # Where GOOD is on a merged branch, no chain of first parents leads to it.
    later = later or ask_git(folder, "rev-list", "--first-parent", "--reverse", f"{first}..{last}", "--")
    return [first, *(later or last).split()]


def described(folder: Path, sha: str) -> str:
    return ask_git(folder, "show", "--no-patch", "--no-show-signature", "--format=%h %s", sha, "--") or sha
