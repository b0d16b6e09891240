"""What a backfill did."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from warehouse.reports.document import Bullets, Document, Heading
from warehouse.reports.text import counted
from warehouse.rows import Rows


@dataclass
class Backfilled:
    """`tried` has the hash, the description and the problem, if any, of each commit. The numbers count the others."""

    tried: list[tuple[str, str, str | None]] = field(default_factory=list)
    measured_before: int = 0
    failed_before: int = 0
    left: int = 0

    def add(self, sha: str, description: str, problems: Mapping[str, str]) -> None:
        problem = "; ".join(f"{title}: {' '.join(text.split())}" for title, text in problems.items())
        self.tried.append((sha, description, problem or None))

    @property
    def measured(self) -> int:
        return sum(problem is None for *_, problem in self.tried)

    @property
    def headline(self) -> str:
        counts = (
            (len(self.tried) - self.measured, "Passed over, since they fail: {}."),
            (self.measured_before, "Measured before: {}."),
            (self.failed_before, "Failed before: {}; --retry-failed tries them again."),
            (self.left, "Left for next time: {}."),
        )
        return " ".join([f"Measured {counted(self.measured, 'commit')}.", *(text.format(n) for n, text in counts if n)])


def backfill_rows(result: Backfilled) -> Rows:
    rows = [(sha, "failed" if problem else "ok", problem) for sha, _, problem in result.tried]
    return Rows(("commit_sha", "status", "problem"), rows)


def backfill_document(result: Backfilled) -> Document:
    document = Document([result.headline])
    if failed := [f"{description}. {problem}" for _, description, problem in result.tried if problem]:
        document.add(Heading("Passed over"), Bullets(failed))
    return document
