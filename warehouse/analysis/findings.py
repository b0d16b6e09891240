"""Keeps a suite's findings: what is suspected, and each state that it reaches. The rules are in sql/marts/findings/."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import Any

from warehouse.analysis.changes import create_steps_table
from warehouse.analysis.series import SeriesChoice
from warehouse.gate_rules import GateRule
from warehouse.loading.run import short_hash
from warehouse.masking import masked
from warehouse.rows import Row
from warehouse.store.database import Database
from warehouse.store.landing import Landing
from warehouse.store.tables import TABLES

_WATCH = """
CREATE OR REPLACE TEMP TABLE watched AS
FROM watched_points($1, $2::JSON::STRUCT(benchmark TEXT, metric TEXT, pct DOUBLE, ignore BOOLEAN)[])
"""
_ARE_NEAR = """
FROM watched AS one, watched AS other
WHERE (one.series_id, one.run_id, other.series_id, other.run_id) = ($1, $2, $3, $4)
AND abs(one.age - other.age) < (thresholds()).usual_points
"""


class Findings:
    """Rows of finding_states go in and out. History is read once, as it is when this is made."""

    def __init__(self, database: Database, suite: str, rules: Sequence[GateRule], flow_run_id: str) -> None:
        self._database, self._suite, self._flow_run_id = database, suite, flow_run_id
        create_steps_table(database, "steps", SeriesChoice(suite=suite))
        database.query(_WATCH, suite, json.dumps([asdict(rule) for rule in rules]))

    def new_suspects(self) -> list[Row]:
        return self._query("FROM suspects('watched', 'steps')")

    def suspect(self, rows: Iterable[Row]) -> None:
        """Lands rows like those of `new_suspects`. Those of one job with the same two ends are one suspicion."""
        states = []
        for row in rows:
            own_id = short_hash(row["good_run_id"], row["good_sha"], row["run_id"], self._flow_run_id)[:10]
            states.append(row | {"suspicion_id": own_id, "finding_id": own_id, "found_at": datetime.now(UTC)})
        self.record(states, status="undecided", reason="It is still to be measured in turns.")

    def states(self) -> list[Row]:
        return self._query("FROM finding_states WHERE suite = $1 ORDER BY found_at, benchmark, series_id", self._suite)

    def outcomes(self, suspicion_id: str) -> dict[str, Row]:
        """The rows of suspicion_outcomes, by series."""
        rows = self._query("FROM suspicion_outcomes($1, 'watched', 'steps')", suspicion_id)
        return {row["series_id"]: row for row in rows}

    def standing(self) -> list[Row]:
        return self._query("FROM standing_findings('watched')")

    def are_near(self, one: Row, other: Row) -> bool:
        """Whether two suspects' runs are no further apart, in their series, than the points that give a usual value."""
        return bool(self._query(_ARE_NEAR, one["series_id"], one["run_id"], other["series_id"], other["run_id"]))

    def record(self, rows: Iterable[Row], **changes: Any) -> None:
        """Lands the rows, with these changes, as the newest state of each."""
        stored = [self._stored(row | changes) for row in rows]
        if stored:
            with Landing(self._database) as landing:
                landing.add("findings", stored)
                landing.commit()

    def _stored(self, row: Row) -> Row:
        # Another machine's clock may be ahead of ours.
        now = datetime.now(UTC)
        decided_at = max(now, (row.get("decided_at") or now) + timedelta(microseconds=1))
        return {name: row.get(name) for name in TABLES["findings"]} | {
            "series_id": row["landed_series_id"],
            "reason": masked(row["reason"]),
            "is_told": bool(row.get("is_told")),
            "decided_at": decided_at,
            "flow_run_id": self._flow_run_id,
        }

    def _query(self, sql: str, *parameters: Any) -> list[Row]:
        self._database.snapshot.refresh()
        return list(self._database.query(sql, *parameters))
