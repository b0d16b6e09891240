"""Tells of a new regression once: as a Prefect event, and to the suite's webhook."""

import html
import json
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from typing import Any

import httpx
from prefect.events import emit_event

from flows.planning.invocation import Invocation
from flows.suite.jobs import expand
from flows.system.console import say, warn
from warehouse.errors import RunError
from warehouse.loading.run import short_hash
from warehouse.reports.cases import case_name
from warehouse.reports.text import counted, first_few, markdown_text, percent
from warehouse.store.database import Database

EVENT = "benchhouse.regression"
WEBHOOK_SECONDS = 20
NAMED_IN_THE_TEXT = 10
# Prefect refuses an event over 1.5 MB.
EVENT_BYTES = 500_000
LONGEST_TEXT = 1900
# Of the answers that blame the request, only these may be different next time.
_PASSING_REFUSALS = (408, 425, 429)
_FIELDS = ("backend", "host", "device", "benchmark", "params", "metric", "unit", "value_a", "value_b", "delta_pct")


def alert(invocation: Invocation, deltas: Iterable[dict[str, Any]], database: Database) -> None:
    """Sends an alert for each new regression. One that the webhook did not take waits in the home for the next run."""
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
        say(html.unescape(payload["text"]))
        if invocation.suite.webhook:
            (folder / f"{invocation.id}.unsent").write_text(json.dumps(payload))
        resource = {"prefect.resource.id": f"benchhouse.suite.{invocation.suite.name}"}
        emit_event(EVENT, resource, payload=_within_an_event(payload))
        for mark in new:
            mark.touch()
    for unsent in sorted(folder.glob("*.unsent")) if invocation.suite.webhook else ():
        _post(invocation.suite.webhook or "", unsent)


def _within_an_event(payload: dict[str, Any]) -> dict[str, Any]:
    """With as many of the largest regressions as fit."""
    sizes = accumulate(len(json.dumps(row)) for row in payload["regressions"])
    return payload | {"regressions": payload["regressions"][: sum(size < EVENT_BYTES for size in sizes)]}


def _payload(invocation: Invocation, commit: str | None, rows: list[dict[str, Any]]) -> dict[str, Any]:
    named = ", ".join(f"{case_name(row)} {percent(row['delta_pct'])}" for row in rows[:NAMED_IN_THE_TEXT])
    at = f" at {commit[:10]}" if commit else ""
    text = f"{invocation.suite.name}: {counted(len(rows), 'benchmark')} slower{at}: {named}{_caveats(rows)}"
    return {
        # Chat tools show `text`, and would take <!channel> in a benchmark's name as an order.
        "text": html.escape(text[:LONGEST_TEXT], quote=False),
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


def _post(webhook: str, unsent: Path) -> None:
    """Deletes the file once the webhook has taken it. An address that has refused it is not asked again."""
    try:
        address = expand(webhook, "the webhook")
        refusal = unsent.with_suffix(f".refused-by-{short_hash(address)}")
        if refusal.exists():
            return
        response = httpx.post(
            address, json=_body_for(address, json.loads(unsent.read_bytes())), timeout=WEBHOOK_SECONDS
        )
        if response.is_success:
            for file in unsent.parent.glob(f"{unsent.stem}.*"):
                file.unlink()
            return
        problem = f"it answered {response.status_code}"
        if not response.is_server_error and response.status_code not in _PASSING_REFUSALS:
            refusal.touch()
            warn(f"the webhook refused the alert ({problem}); it is sent again once `webhook` names another address")
            return
    except RunError as error:
        problem = error.cause
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        # A webhook's address is its secret, so no message shows it.
        problem = type(error).__name__
    warn(f"the webhook did not take the alert ({problem}); the next scheduled run tries again")


def _body_for(address: str, payload: dict[str, Any]) -> dict[str, Any]:
    """Discord shows `content`, as markdown of at most 2,000 characters, and refuses a post without it."""
    if "/api/webhooks/" not in address:
        return payload
    content = markdown_text(html.unescape(payload["text"])).replace("&lt;", "\\<")[:LONGEST_TEXT]
    return payload | {"content": content, "allowed_mentions": {"parse": []}}
