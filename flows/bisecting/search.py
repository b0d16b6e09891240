"""The search of a bisection: it halves a range whose ends differ, then confirms the step that is left."""

from collections.abc import Callable
from dataclasses import dataclass, field

from warehouse.rows import Row

# Noise can send a search the wrong way. The confirmation then fails, and it starts over with new runs.
ATTEMPTS = 2

# Runs two commits in turns, and gives the row of gate_standings for whether the second has gone so many percent the
# way from GOOD to BAD. None means that it cannot be measured.
Compare = Callable[[str, str, float], Row | None]


@dataclass(frozen=True)
class Narrowed:
    """The shortest range whose ends were shown to differ, by runs in turns, and what each commit tried turned out as.

    Unless it `is_confirmed` by runs made for no other purpose, no one commit can be blamed.
    """

    before: str
    after: str
    is_confirmed: bool
    trail: dict[str, str] = field(default_factory=dict)


def search(commits: list[str], change_pct: float, compare: Compare) -> Narrowed:
    """`commits` run from GOOD to BAD, which differ by `change_pct`. A step counts if it is a quarter of that."""
    good, known_bad = commits[0], commits[-1]
    trail = {good: "good", known_bad: "bad"}
    for _ in range(ATTEMPTS):
        left = [sha for sha in commits[: commits.index(known_bad) + 1] if trail.get(sha) != "skipped"]
        while len(left) > 2:
            middle = len(left) // 2
            row = compare(good, left[middle], change_pct / 2)
            if row is None:
                trail[left.pop(middle)] = "skipped"
                continue
            is_bad = row["worse_pct"] >= change_pct / 2
            is_sure = row["standing"] in ("regression", "cleared")
            trail[left[middle]] = ("" if is_sure else "nearer to ") + ("bad" if is_bad else "good")
            if row["standing"] == "regression":
                known_bad = left[middle]
            left = left[: middle + 1] if is_bad else left[middle:]
        before, after = left
        row = compare(before, after, change_pct / 4)
        if row and row["standing"] == "regression":
            return Narrowed(before, after, True, trail)
    return Narrowed(good, known_bad, False, trail)
