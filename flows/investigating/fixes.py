"""Closes the findings that have been undone."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from flows.bisecting.history import described
from flows.investigating.laboratory import Laboratory
from flows.investigating.tracing import LEFT_WHEN_UNDONE
from flows.measuring.goal import Goal, series_key
from flows.suite.jobs import Job
from flows.system.console import say
from warehouse.analysis.findings import Findings
from warehouse.git import ask_git, find_commit
from warehouse.rows import Row


@dataclass(frozen=True)
class Fix:
    """`standing` has the rows of standing_findings for one finding and job."""

    findings: Findings
    laboratory: Laboratory
    folder: Path
    job: Job
    standing: list[Row]

    def check(self) -> None:
        first = self.standing[0]
        newest = first["newest_sha"]
        if first["status"] == "environment" or first["ci_low"] is None:
            undone = [row for row in self.standing if row["has_stayed_undone"]]
            self._close(undone, newest, "The newest runs are as fast as before.")
            return
        if not (newest and find_commit(self.folder, newest)) or newest == first["bad_sha"]:
            return
        left = self.standing
        if revert := revert_of(self.folder, first["commit_sha"], newest):
            faster = self._standing_as("regression", f"{revert}^", revert, left, seeks_faster=True)
            if revert != newest:
                self._suspect_again(revert, self._standing_as("regression", revert, newest, faster))
            self._close(faster, revert, "It was reverted, and the revert is faster than its parent, in turns.")
            left = [row for row in left if row not in faster]
        for old, rows in groupby(sorted((row for row in left if row["looks_undone"]), key=self._old), self._old):
            as_fast = self._standing_as("cleared", old, newest, list(rows))
            if find_commit(self.folder, first["bad_sha"]):
                # Noise can clear a slow commit once in many nights, but it does not also make it the faster one.
                as_fast = self._standing_as("regression", first["bad_sha"], newest, as_fast, seeks_faster=True)
            self._close(as_fast, newest, f"Run in turns, {newest[:7]} is as fast as {old[:7]}.")
            left = [row for row in left if row not in as_fast]
        if first["has_left_history"] and not self._is_ancestor(first["bad_sha"], newest):
            self.findings.record(left, status="dismissed", reason="Its commit is no longer on the baseline branch.")

    def _suspect_again(self, revert: str, rows: list[Row]) -> None:
        """A slowdown that is reverted and brought back between two nights does not show in the nights' runs."""
        self.findings.suspect(
            {key: row[key] for key in ("landed_series_id", "least_pct", "value_before", "value_after")}
            | {"run_id": row["newest_run_id"], "good_run_id": row["previous_run_id"]}
            | {"good_sha": revert, "bad_sha": row["newest_sha"]}
            for row in rows
        )

    def _old(self, row: Row) -> str:
        """The commit to measure up to. One that holds another slowdown, since undone, would be too easy to match."""
        for other in self.findings.states():
            if (other["status"], other["series_id"]) == ("fixed", row["series_id"]) and other["fixed_sha"]:
                held = [self._is_ancestor(other[end], row["good_sha"]) for end in ("bad_sha", "fixed_sha")]
                if held == [True, False]:
                    return str(other["good_sha"])
        return str(row["good_sha"])

    def _is_ancestor(self, older: str | None, newer: str) -> bool:
        return bool(older) and ask_git(self.folder, "merge-base", "--is-ancestor", older or "", newer) is not None

    def _standing_as(
        self, wanted: str, old: str, new: str, rows: list[Row], *, seeks_faster: bool = False
    ) -> list[Row]:
        if not (rows and (older := find_commit(self.folder, old))):
            return []
        say(f"Checking whether {described(self.folder, new)} has undone finding {rows[0]['finding_id']}")
        size = min(abs(row["delta_pct"] or 100) for row in rows)
        pct = min(row["least_pct"] for row in rows)
        if wanted == "cleared":
            pct = min(size * LEFT_WHEN_UNDONE, 2 * pct)
        goal = Goal.of_series(rows, pct, seeks_faster=seeks_faster)
        self.laboratory.begin(f"{rows[0]['finding_id']} {rows[0]['host']}")
        compared = self.laboratory.compare(self.job, (older.sha, new), goal) or []
        keys = {series_key(row) for row in compared if row["standing"] == wanted}
        return [row for row in rows if series_key(row) in keys]

    def _close(self, rows: list[Row], sha: str | None, reason: str) -> None:
        self.findings.record(rows, status="fixed", fixed_sha=sha, reason=reason, is_told=False)


def revert_of(folder: Path, sha: str | None, newest: str | None) -> str | None:
    """The commit that `git revert` has made of another, unless it was reverted itself."""
    return next((revert for revert in _reverts(folder, sha, newest) if not revert_of(folder, revert, newest)), None)


def _reverts(folder: Path, sha: str | None, newest: str | None) -> Iterator[str]:
    if sha and newest:
        yield from (
            ask_git(folder, "rev-list", f"--grep=This reverts commit {sha}", f"{sha}..{newest}", "--") or ""
        ).split()
