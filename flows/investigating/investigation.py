"""One night's investigation: it notes new suspects, closes what is fixed, and pursues the largest suspicions first."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from flows.investigating.fixes import Fix, revert_of
from flows.investigating.laboratory import Laboratory
from flows.investigating.suspicion import Suspicion, is_open
from flows.suite.jobs import Job
from flows.system.console import say, warn
from warehouse.analysis.findings import Findings
from warehouse.errors import RunError
from warehouse.reports.cases import case_name
from warehouse.reports.text import first_few, percent
from warehouse.rows import Row


@dataclass(frozen=True)
class Investigation:
    """`job_of` gives the job that measures a row's series, or None if that is done elsewhere."""

    findings: Findings
    laboratory: Laboratory
    folder: Path
    job_of: Callable[[Row], Job | None]

    def run(self) -> list[str]:
        """Returns what kept some of the work from being done. All that is decided is stored at once."""
        self.findings.suspect(filter(self.job_of, self.findings.new_suspects()))
        obstacles = []
        for work in chain(self._fixes(), self._suspicions()):
            try:
                work()
            except RunError as error:
                warn(f"{error}\n  The next investigation tries again.")
                obstacles.append(str(error))
        return obstacles

    def _fixes(self) -> Iterator[Callable[[], None]]:
        """Reverts go first, since they say which of a series' findings is undone."""
        groups = list(self._by_job(self.findings.standing(), "finding_id"))
        groups.sort(key=lambda group: not revert_of(self.folder, group[1][0]["commit_sha"], group[1][0]["newest_sha"]))
        return (Fix(self.findings, self.laboratory, self.folder, job, rows).check for job, rows in groups)

    def _suspicions(self) -> Iterator[Callable[[], None]]:
        """They are looked up only after the fixes, which may add some."""
        own = [state for state in self.findings.states() if state["finding_id"] == state["suspicion_id"]]
        groups = [group for group in self._by_job(own, "suspicion_id") if any(map(is_open, group[1]))]
        groups.sort(key=lambda group: -max(map(_size, filter(is_open, group[1]))))
        yield from (partial(self._pursue, job, rows) for job, rows in groups)

    def _pursue(self, job: Job, suspects: list[Row]) -> None:
        largest_first = sorted(filter(is_open, suspects), key=_size, reverse=True)
        changes = [f"{case_name(suspect)} {percent(suspect['delta_pct'])}" for suspect in largest_first]
        say(f"Suspected in {job.title}: {first_few(changes)}")
        Suspicion(self.findings, self.laboratory, self.folder, job, suspects).pursue()

    def _by_job(self, rows: Iterable[Row], id_column: str) -> Iterator[tuple[Job, list[Row]]]:
        groups = defaultdict(list)
        for row in rows:
            groups[row[id_column], row["backend"], row["host"], str(row["matrix"])].append(row)
        return ((job, group) for group in groups.values() if (job := self.job_of(group[0])))


def _size(state: Row) -> float:
    return math.inf if state["delta_pct"] is None else float(abs(state["delta_pct"]))
