"""One alert when a finding is confirmed or put down to the machine, and one when it is fixed."""

import html
import json
from itertools import accumulate
from pathlib import Path
from typing import Any

from prefect.events import emit_event

from flows.alerting.outbox import LONGEST_TEXT, Outbox
from flows.planning.invocation import Invocation
from flows.reporting.links import commit_address, dashboard_address
from warehouse.analysis.findings import Findings
from warehouse.loading.run import short_hash
from warehouse.reports.findings import by_finding, query_findings, reproducing_command, where
from warehouse.reports.text import counted, first_few, percent, printable
from warehouse.rows import Row
from warehouse.store.database import Database

NAMED_IN_THE_TEXT = 10
# Prefect refuses an event over 1.5 MB.
EVENT_BYTES = 500_000
_FIELDS = ("backend", "host", "device", "benchmark", "params", "metric", "unit", "delta_pct", "cause")


def send_alerts(invocation: Invocation, findings: Findings, database: Database) -> None:
    suite, states = invocation.suite, findings.states()
    outbox = Outbox(invocation.local_home / "alerts" / short_hash(suite.name), suite.webhook, suite.notify)
    told = set(database.query("SELECT DISTINCT finding_id, status FROM stored_findings WHERE is_told").values)
    groups = by_finding(query_findings(database, suite.name, everything=True))
    still_open = {rows[0]["finding_id"] for rows in groups if rows[0]["status"] in ("confirmed", "environment")}
    for rows in groups:
        key = finding_id, status = rows[0]["finding_id"], rows[0]["status"]
        was_told_of = bool({(finding_id, "confirmed"), (finding_id, "environment")} & told)
        is_due = was_told_of and finding_id not in still_open if status == "fixed" else finding_id in still_open
        if is_due and status in ("confirmed", "environment", "fixed") and key not in told:
            payload = alert_payload(invocation.request.suite_file.parent, invocation.request.home, rows)
            payload |= {"invocation_id": invocation.id, "flow_run_id": invocation.flow_run_id}
            outbox.add(f"{finding_id}-{status}", payload)
            event = "benchhouse.fixed" if status == "fixed" else "benchhouse.regression"
            emit_event(
                event, {"prefect.resource.id": f"benchhouse.suite.{suite.name}"}, payload=within_an_event(payload)
            )
            findings.record([s for s in states if (s["finding_id"], s["status"]) == key][:1], is_told=True)
    outbox.deliver()


def alert_payload(folder: Path, home: str, rows: list[Row]) -> dict[str, Any]:
    """`rows` are those of one finding in the view `findings`, each with a `name`."""
    first = rows[0]
    is_fixed = first["status"] == "fixed"
    series = [
        {name: row[name] for name in _FIELDS} | {"value_a": row["value_before"], "value_b": row["value_after"]}
        for row in rows
    ]
    linked = first["fixed_sha"] if is_fixed else first["commit_sha"]
    links = {"commit_url": linked and commit_address(folder, linked), "dashboard_url": dashboard_address(home)}
    after = "".join(f"\n{link}" for link in links.values() if link)
    return {
        # Chat tools show `text`, and would take <!channel> in a benchmark's name as an order.
        "text": html.escape(printable(_summary(rows))[: max(LONGEST_TEXT - len(after), 0)] + after, quote=False),
        **{name: first[name] for name in ("suite", "finding_id", "status", "commit_sha", "subject", "author")},
        **{name: first[name] for name in ("good_sha", "bad_sha", "fixed_sha", "untested_shas")},
        **links,
        "reproduce": reproducing_command(rows[:NAMED_IN_THE_TEXT]),
        "regressions": [] if is_fixed else series,
        "fixed": series if is_fixed else [],
    }


def within_an_event(payload: dict[str, Any]) -> dict[str, Any]:
    """With as many of the largest changes as fit."""
    key = "fixed" if payload["fixed"] else "regressions"
    sizes = accumulate(len(json.dumps(row)) for row in payload[key])
    return payload | {key: payload[key][: sum(size < EVENT_BYTES for size in sizes)]}


def _summary(rows: list[Row]) -> str:
    first = rows[0]
    suite, amount = first["suite"], counted(len(rows), "benchmark")
    changes = first_few([f"{row['name']} {percent(row['delta_pct'])}" for row in rows], NAMED_IN_THE_TEXT)
    causes = first_few(list(dict.fromkeys(row["cause"] for row in rows if row["cause"])))
    cause = f" Cause: {causes}." if causes else ""
    place = f"at {where(first)}" if first["commit_sha"] else where(first)
    if first["status"] == "fixed":
        at = f" at {first['fixed_sha'][:7]}" if first["fixed_sha"] else ""
        return f"{suite}: fixed{at}: the slowdown {place} is undone ({changes})."
    if first["status"] == "environment":
        return f"{suite}: the machine {first['host']} has changed, and old code is slower too: {changes}.{cause}"
    return f"{suite}: {amount} slower {place}: {changes}.{cause}" + (
        "" if first["commit_sha"] else f" {first['reason']}"
    )
