"""Takes one suspicion as far as it goes: to its guilty commits, to the machine, or to its dismissal."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from flows.bisecting.history import commits_between, described, first_parent_line
from flows.checkouts.overlay import OVERLAY_TAG
from flows.investigating.laboratory import SUSPICION_TAG, Laboratory
from flows.investigating.tracing import Step, Tracer
from flows.measuring.goal import Goal, series_key
from flows.suite.jobs import Job
from flows.system.console import say
from warehouse.analysis.findings import Findings
from warehouse.git import ask_git, find_commit
from warehouse.loading.run import short_hash
from warehouse.reports.text import counted, first_few, percent
from warehouse.rows import Row

# A limit so wide that the first few pairs settle it: they are only to show the machine's speed.
_ANY_CHANGE_PCT = 100


def is_open(state: Row) -> bool:
    return bool(state["status"].startswith(("undecided", "awaiting")) and not state["is_accepted"])


@dataclass(frozen=True)
class Suspicion:
    """`suspects` are its rows of finding_states, open or not, so that each night asks the same questions."""

    findings: Findings
    laboratory: Laboratory
    folder: Path
    job: Job
    suspects: list[Row]

    @property
    def id(self) -> str:
        return str(self.suspects[0]["suspicion_id"])

    def pursue(self) -> None:
        waiting = [suspect for suspect in self.suspects if is_open(suspect)]
        commits = self._commits()
        if all(suspect["status"] == "awaiting environment" for suspect in waiting):
            self._look_at_the_machine_again(commits, waiting)
            return
        self.laboratory.begin(self.id, {SUSPICION_TAG: self.id})
        rows = self._confirm(commits[0], commits[-1]) if commits else {}
        slower = {key: row for key, row in rows.items() if row["standing"] == "regression" and len(commits) > 1}
        outcomes = self.findings.outcomes(self.id)
        self._record([s for s in waiting if series_key(s) not in rows], outcomes, commits, None)
        self._record([s for s in waiting if series_key(s) in rows.keys() - slower.keys()], outcomes, commits, rows)
        if confirmed := [suspect for suspect in waiting if series_key(suspect) in slower]:
            reason = "Runs in turns confirm it. The search for its commit is not finished."
            self.findings.record((s | _measured(slower[series_key(s)]) for s in confirmed), reason=reason)
            self._trace(commits, list(slower.values()), confirmed)

    def _commits(self) -> list[str]:
        """From the old commit to the new. Empty if git has not got them."""
        ends = (self.suspects[0][end] for end in ("good_sha", "bad_sha"))
        good, bad = (sha and find_commit(self.folder, sha) for sha in ends)
        # The old one may be on a line that was merged later.
        if not (good and bad and (base := ask_git(self.folder, "merge-base", good.sha, bad.sha))):
            return []
        return [base] if base == bad.sha else commits_between(self.folder, base, bad.sha)

    def _compare(self, older: str, newer: str, series: list[Row], pct: float) -> list[Row] | None:
        say(f"Comparing {described(self.folder, newer)} with {older[:7]}")
        return self.laboratory.compare(self.job, (older, newer), Goal.of_series(series, pct))

    @property
    def _least_pct(self) -> float:
        return float(min(suspect["least_pct"] for suspect in self.suspects))

    def _confirm(self, good: str, bad: str) -> dict[str, Row]:
        """What looks slower after the most pairs, and is not proven so, gets as many once more."""
        pct = _ANY_CHANGE_PCT if good == bad else self._least_pct
        rows = self._compare(good, bad, self.suspects, pct) or []
        if unproven := [row for row in rows if row["standing"] == "unproven" and row["worse_pct"] >= pct]:
            rows += self._compare(good, bad, unproven, pct) or []
        return {series_key(row): row for row in rows}

    def _look_at_the_machine_again(self, commits: list[str], waiting: list[Row]) -> None:
        outcomes = self.findings.outcomes(self.id)
        slow = [
            suspect for suspect in waiting if outcomes.get(suspect["series_id"], {}).get("if_cleared") != "dismissed"
        ]
        if (
            commits
            and (nights := max((outcome["further_nights"] for outcome in outcomes.values()), default=0))
            and slow
        ):
            self.laboratory.begin(f"{self.id} {nights}", {SUSPICION_TAG: self.id})
            self._compare(commits[0], commits[-1], slow, _ANY_CHANGE_PCT)
            outcomes = self.findings.outcomes(self.id)
        self._record(waiting, outcomes, commits, {})

    def _trace(self, commits: list[str], slower: list[Row], suspects: list[Row]) -> None:
        states = self.findings.states()
        guilty = {state["commit_sha"] for state in states if state["suspicion_id"] != self.id}
        recorded = {(state["finding_id"], state["series_id"]) for state in states if state["status"] != "dismissed"}
        tracer = Tracer(self._compare, partial(first_parent_line, self.folder), self._least_pct, guilty)
        explained: set[str] = set()
        for step in tracer.steps(commits, slower):
            explained.update(map(series_key, step.rows))
            found = self._findings_of(step, suspects)
            if new := [row for row in found if (row["finding_id"], row["series_id"]) not in recorded]:
                causes = self._causes(step, set(map(series_key, new)))
                self.findings.record(row | {"cause": causes[series_key(row)]} for row in new)
        self.findings.record(
            suspect | {"status": "explained"}
            if series_key(suspect) in explained
            else suspect | {"status": "dismissed", "reason": "It was slower in turns once, but not again."}
            for suspect in suspects
        )

    def _findings_of(self, step: Step, suspects: list[Row]) -> list[Row]:
        rows = {series_key(row): row for row in step.rows}
        before, *between = step.commits
        finding = _range_finding(self.suspects[0]["suite"], before, between) | {
            "status": "confirmed",
            "reason": "It is slower than its parent, in turns."
            if step.has_a_culprit
            else "It is slower in turns, but no one commit could be confirmed beside its parent.",
        }
        finding |= {"commit_sha": between[0], "untested_shas": []} if step.has_a_culprit else {}
        return [s | _measured(rows[series_key(s)]) | finding for s in suspects if series_key(s) in rows]

    def _causes(self, step: Step, wanted: set[str]) -> dict[str, str | None]:
        """The worst series come first, since only a few are profiled."""
        rows = sorted((row for row in step.rows if series_key(row) in wanted), key=lambda row: -row["worse_pct"])
        ends = step.commits[0], step.commits[-1]
        return {series_key(row): self.laboratory.explain(self.job, ends, row).text for row in rows}

    def _record(
        self, suspects: list[Row], outcomes: dict[str, Row], commits: list[str], rows: dict[str, Row] | None
    ) -> None:
        """The new states of suspects whose code is cleared by `rows`, or could not be measured if that is None."""
        states = []
        for suspect in suspects:
            if not (outcome := outcomes.get(suspect["series_id"])):
                states.append(suspect | {"status": "dismissed", "reason": "Its runs have left the baseline's history."})
            elif rows is None:
                states += _unmeasured(suspect, outcome, commits)
            else:
                states += self._cleared(suspect, outcome, rows.get(series_key(suspect)))
        self.findings.record(states)

    def _cleared(self, suspect: Row, outcome: Row, row: Row | None) -> list[Row]:
        if outcome["if_cleared"] == "dismissed":
            reason = "in turns, the new commit is not slower" if row else "the machine was slow only for a while"
            if row and row["standing"] in ("unproven", "tolerated"):
                reason = f"{counted(row['runs_b'], 'pair')} of noisy runs show no clear slowdown"
            looked = "worse" if suspect["delta_pct"] is None else percent(suspect["delta_pct"])
            reason = f"It looked {looked}, but {reason}."
            return [suspect | (_measured(row) if row else {}) | {"status": "dismissed", "reason": reason}]
        if any(change.startswith(f"{OVERLAY_TAG}:") for change in outcome["changed_tags"]):
            return [suspect | {"status": "explained", "reason": "The files of the overlay have changed."}]
        cause = first_few(outcome["changed_tags"], 10) or None
        values = {"value_before": outcome["value_then"], "value_after": outcome["value_now"], "cause": cause}
        state = (
            suspect | values | {"status": outcome["if_cleared"], "reason": "The old commit is now as slow as the new."}
        )
        if state["status"] != "environment":
            return [state | {"reason": f"{state['reason']} Further nights will show whether that lasts."}]
        return [suspect | {"status": "explained"}, state | {"finding_id": self._environment_id(state)}]

    def _environment_id(self, state: Row) -> str:
        """One change of the machine shows in other series, and on other nights, too. They share the first one's id."""
        for other in self.findings.states():
            is_alike = (other["status"], other["host"]) == ("environment", state["host"])
            if is_alike and state["cause"] in (None, other["cause"]) and self.findings.are_near(other, state):
                return str(other["finding_id"])
        return short_hash(state["suite"], state["host"], state["cause"], self.id)[:10]


def _measured(row: Row) -> Row:
    return {
        "value_before": row["value_a"],
        "value_after": row["value_b"],
        "ci_low": row["ci_low"],
        "ci_high": row["ci_high"],
    }


def _range_finding(suite: str, good: str, later: list[str]) -> Row:
    finding_id = short_hash(suite, good, later[-1])[:10]
    return {"finding_id": finding_id, "good_sha": good, "bad_sha": later[-1], "untested_shas": later}


def _unmeasured(suspect: Row, outcome: Row, commits: list[str]) -> list[Row]:
    status, lack = outcome["if_unmeasured"], "The old and the new code cannot be run in turns"
    state = suspect | {"status": status, "value_before": outcome["value_then"], "value_after": outcome["value_since"]}
    if status == "dismissed":
        return [state | {"reason": f"{lack}, and the nights since do not bear it out."}]
    if status != "confirmed":
        return [state | {"reason": f"{lack}. Further nights will show whether it lasts."}]
    state["finding_id"] = short_hash(suspect["suspicion_id"])[:10]
    state |= _range_finding(suspect["suite"], commits[0], commits[1:]) if len(commits) > 1 else {}
    reason = f"{lack}, but it has lasted for {counted(outcome['further_nights'], 'further run')}."
    return [suspect | {"status": "explained"}, state | {"reason": reason}]
