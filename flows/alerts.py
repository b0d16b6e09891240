"""Tells of a new regression once: as a Prefect event, and to the suite's webhook."""

import html
import json
from collections.abc import Iterable
from typing import Any

import httpx
from prefect.events import emit_event

from flows.console import say, warn
from flows.invocation import Invocation
from flows.suite.jobs import expand
from warehouse.errors import RunError
from warehouse.loading.run import short_hash
from warehouse.reports.cases import case_name
from warehouse.reports.text import counted, first_few, percent
from warehouse.store.database import Database

EVENT = "benchhouse.regression"
WEBHOOK_SECONDS = 20
NAMED_IN_THE_TEXT = 10
_FIELDS = ("backend", "host", "device", "benchmark", "params", "metric", "unit", "value_a", "value_b", "delta_pct")


def alert(invocation: Invocation, deltas: Iterable[dict[str, Any]], database: Database) -> None:
    """Sent alerts are remembered in the home. One that the webhook did not take waits there for the next run."""
    folder = invocation.local_home / "alerts" / short_hash(invocation.suite.name)
    folder.mkdir(parents=True, exist_ok=True)
    revision = invocation.plan.revision
    commit = revision.commit.sha if revision.commit else None
    accepted = database.query("FROM accepted_at($1)", commit).column("series_id")
    # Until there is another commit, every night finds the same regression against the same baseline.
    slower = {
        folder / f"{short_hash(row['series_id_b'], commit or invocation.id)}.told": row
        for row in deltas
        if row["verdict"] == "slower" and row["is_primary"] and row["series_id_b"] not in accepted
    }
    if new := {mark: row for mark, row in slower.items() if not mark.exists()}:
        payload = _payload(invocation, commit, sorted(new.values(), key=lambda row: -abs(row["delta_pct"] or 0)))
        emit_event(EVENT, {"prefect.resource.id": f"benchhouse.suite.{invocation.suite.name}"}, payload=payload)
        say(html.unescape(payload["text"]))
        if invocation.suite.webhook:
            (folder / f"{invocation.id}.unsent").write_text(json.dumps(payload))
        for mark in new:
            mark.touch()
    for unsent in sorted(folder.glob("*.unsent")):
        if invocation.suite.webhook and _post(invocation.suite.webhook, unsent.read_bytes()):
            unsent.unlink()


def _payload(invocation: Invocation, commit: str | None, rows: list[dict[str, Any]]) -> dict[str, Any]:
    named = ", ".join(f"{case_name(row)} {percent(row['delta_pct'])}" for row in rows[:NAMED_IN_THE_TEXT])
    at = f" at {commit[:10]}" if commit else ""
    text = f"{invocation.suite.name}: {counted(len(rows), 'benchmark')} slower{at}: {named}{_caveats(rows)}"
    return {
        # Chat tools show `text`, and would take <!channel> in a benchmark's name as an order.
        "text": html.escape(text, quote=False),
        "suite": invocation.suite.name,
        "commit_sha": commit,
        "invocation_id": invocation.id,
        "flow_run_id": invocation.flow_run_id,
        "regressions": [{name: row[name] for name in _FIELDS} for row in rows],
    }


def _caveats(rows: list[dict[str, Any]]) -> str:
    """Whoever reads an alert does not see the report's warnings."""
    caveats = []
    if any(min(row["runs_a"], row["runs_b"]) == 1 and row["noise_source"] != "history" for row in rows):
        caveats.append("A side has one run and little history, so this may be noise")
    if keys := sorted({difference.partition(": ")[0] for row in rows for difference in row["differences"]}):
        caveats.append(f"The runs also differ in {first_few(keys, NAMED_IN_THE_TEXT)}")
    return "".join(f". {caveat}" for caveat in caveats)


def _post(webhook: str, body: bytes) -> bool:
    """A webhook's address is its secret, so no message shows it."""
    try:
        headers = {"Content-Type": "application/json"}
        response = httpx.post(expand(webhook, "the webhook"), content=body, headers=headers, timeout=WEBHOOK_SECONDS)
        if response.is_success:
            return True
        problem = f"it answered {response.status_code}"
    except RunError as error:
        problem = error.cause
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        problem = type(error).__name__
    warn(f"the webhook did not take the alert ({problem}); the next scheduled run tries again")
    return False
