"""What a bisection found."""

from dataclasses import dataclass, field
from typing import Any

from warehouse.reports.comparison.causes import Causes
from warehouse.reports.comparison.explanation import explanation
from warehouse.reports.document import Document, Heading
from warehouse.reports.text import percent, quantity
from warehouse.rows import Rows

_FROM_THE_STEP = (
    *("suite", "backend", "host", "device", "benchmark", "params", "metric", "unit"),
    *("commit_sha", "previous_commit_sha", "delta_pct", "ci_low", "ci_high", "verdict", "untested_shas"),
)


@dataclass(frozen=True)
class Bisected:
    """A bisection's answer. `step` is the row of ab_delta across the commit, or across the range that is left."""

    headline: str
    step: dict[str, Any] | None = None
    whole_delta_pct: float | None = None
    trail: list[tuple[str, str]] = field(default_factory=list)
    causes: Causes = field(default_factory=Causes)

    @property
    def commit_sha(self) -> str | None:
        return self.step["commit_sha"] if self.step else None


def bisection_rows(found: Bisected) -> Rows:
    columns = (*_FROM_THE_STEP, "value_before", "value_after", "op", "cause")
    if not (step := found.step):
        return Rows(columns, [])
    cause = (found.causes.named or {}).get("op"), found.causes.text
    return Rows(columns, [[*(step[name] for name in _FROM_THE_STEP), step["value_a"], step["value_b"], *cause]])


def bisection_document(found: Bisected) -> Document:
    document = Document([found.headline])
    if step := found.step:
        before, after = (quantity(step[side], step["unit"]) for side in ("value_a", "value_b"))
        columns = ("benchmark", "commit_sha", "previous_commit_sha", "before", "after", "delta_pct")
        named = step["commit_sha"] or f"one of {len(step['untested_shas'])}"
        line = [step["benchmark"], named, step["previous_commit_sha"], before, after]
        document.add(
            Rows(columns, [[*line, percent(step["delta_pct"])]]),
            f"From GOOD to BAD it changes by {percent(found.whole_delta_pct)}.",
        )
    document.add(*explanation(found.causes))
    if found.trail:
        document.add(Heading("Commits tried"), Rows(("commit", "is"), found.trail))
    return document
