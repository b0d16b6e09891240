"""The commits that a bisection searches, or a backfill measures."""

import re
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from flows.checkouts.revision import at_ref
from warehouse.commits.branches import Baseline
from warehouse.errors import InputError
from warehouse.git import ask_git, find_commit


def commits_between(folder: Path, good: str, bad: str) -> list[str]:
    """GOOD, and its descendants along the first parents of BAD, so a merged branch counts as one commit.

    Where GOOD is on a merged branch, the second is that merge, and `first_parent_line` leads on into its other side.
    """
    first, last = _ends(folder, good, bad)
    descendants = set((ask_git(folder, "rev-list", "--ancestry-path", f"{first}..{last}", "--") or "").split())
    return [first, *(sha for sha in first_parent_line(folder, first, last) if sha in descendants)]


def first_parent_line(folder: Path, good: str, bad: str) -> list[str]:
    """The first parents that lead to BAD, from the last one that GOOD holds. Each is the parent of the next."""
    later = (ask_git(folder, "rev-list", "--first-parent", "--reverse", f"{good}..{bad}", "--") or bad).split()
    fork = find_commit(folder, f"{later[0]}^")
    return [fork.sha, *later] if fork else later


def _ends(folder: Path, good: str, bad: str) -> tuple[str, str]:
    first, last = (commit.sha for ref in (good, bad) if (commit := at_ref(folder, ref, Baseline(None)).commit))
    if first == last or ask_git(folder, "merge-base", "--is-ancestor", first, last) is None:
        raise InputError(f"{good} does not come before {bad}", remedy="Name the older commit first.")
    return first, last


def commits_in_range(folder: Path, text: str) -> list[str]:
    """Those of A..B, with their parent before them. As in git, B is HEAD if it is left out."""
    if not (ends := re.fullmatch(r"(\S*?[^.\s])\.\.(?!\.)(\S*)", text.strip())):
        raise InputError(f"{text!r} is no range of commits", remedy="Write it like v1.4..main or main~20..main.")
    return first_parent_line(folder, *_ends(folder, ends[1], ends[2] or "HEAD"))


def coarse_to_fine(commits: Sequence[str]) -> list[str]:
    """The two ends, then the middle of each gap, so that any first part of them spans the range evenly."""
    ordered = list(dict.fromkeys([commits[-1], commits[0]]))
    gaps = deque([(0, len(commits) - 1)])
    while gaps:
        first, last = gaps.popleft()
        if last - first > 1:
            middle = (first + last) // 2
            ordered.append(commits[middle])
            gaps += [(middle, last), (first, middle)]
    return ordered


def described(folder: Path, sha: str) -> str:
    return ask_git(folder, "show", "--no-patch", "--no-show-signature", "--format=%h %s", sha, "--") or sha
