"""What a bisection found."""

from dataclasses import dataclass, field
from typing import Any

from warehouse.reports.document import Document, Heading
from warehouse.reports.text import percent, quantity
from warehouse.rows import Rows

OPS_SHOWN = 5

_FROM_THE_STEP = (
    *("suite", "backend", "host", "device", "benchmark", "params", "metric", "unit"),
    *("commit_sha", "previous_commit_sha", "delta_pct", "ci_low", "ci_high", "verdict", "untested_shas"),
)


@dataclass(frozen=True)
class Finding:
    """A bisection's answer. `step` is the row of ab_delta across the commit, or across the range that is left.

    `ops` are rows of op_delta.
    """

    headline: str
    step: dict[str, Any] | None = None
    whole_delta_pct: float | None = None
    trail: list[tuple[str, str]] = field(default_factory=list)
    ops: Rows | None = None

    @property
    def commit_sha(self) -> str | None:
        return self.step["commit_sha"] if self.step else None

    def ops_behind(self) -> list[dict[str, Any]]:
        """The op groups that moved the way that the benchmark did."""
        slower = self.step is not None and self.step["verdict"] == "slower"
        return [op for op in self.ops or [] if (op["delta_usec"] > 0) == slower][:OPS_SHOWN]


def bisection_rows(finding: Finding) -> Rows:
    columns = (*_FROM_THE_STEP, "value_before", "value_after", "op")
    if not (step := finding.step):
        return Rows(columns, [])
    op = next((op["op"] for op in finding.ops_behind()), None)
    return Rows(columns, [[*(step[name] for name in _FROM_THE_STEP), step["value_a"], step["value_b"], op]])


def bisection_document(finding: Finding) -> Document:
    document = Document([finding.headline])
    if step := finding.step:
        before, after = (quantity(step[side], step["unit"]) for side in ("value_a", "value_b"))
        columns = ("benchmark", "commit_sha", "previous_commit_sha", "before", "after", "delta_pct")
        named = step["commit_sha"] or f"one of {len(step['untested_shas'])}"
        line = [step["benchmark"], named, step["previous_commit_sha"], before, after]
        document.add(
            Rows(columns, [[*line, percent(step["delta_pct"])]]),
            f"From GOOD to BAD it changes by {percent(finding.whole_delta_pct)}.",
        )
    if ops := finding.ops_behind():
        lines = [[op["op"], op["dims"], op["dtypes"], op["delta_usec"], percent(op["delta_pct"])] for op in ops]
        document.add(Heading("The ops behind it"), Rows(("op", "dims", "dtypes", "delta_usec", "delta_pct"), lines))
    if finding.trail:
        document.add(Heading("Commits tried"), Rows(("commit", "is"), finding.trail))
    return document
