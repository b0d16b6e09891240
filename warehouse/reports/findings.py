"""The morning report: the rows of the view `findings`, a finding at a time."""

import shlex
from collections import Counter
from collections.abc import Iterable

from warehouse.reports.cases import named
from warehouse.reports.document import Code, Document, Heading, filled_columns
from warehouse.reports.text import counted, percent, quantity
from warehouse.rows import Row, Rows
from warehouse.store.database import Database

OPEN = ("confirmed", "environment", "undecided")
SERIES_SHOWN = 10
_ORDER = (*OPEN, "fixed", "accepted", "dismissed")
_FINDINGS = """
FROM findings WHERE suite = coalesce($1::TEXT, suite) AND (status IN $2 OR flow_run_id = $3::TEXT)
ORDER BY list_position($4, status), max(abs(delta_pct)) OVER (PARTITION BY finding_id, status) DESC, finding_id,
    abs(delta_pct) DESC NULLS FIRST, benchmark, series_id
"""


def query_findings(
    database: Database, suite: str | None = None, *, everything: bool = False, changed_by: str | None = None
) -> Rows:
    """The open ones and those that a flow run has changed, or all of them. The largest of each status come first."""
    return database.query(_FINDINGS, suite, list(_ORDER if everything else OPEN), changed_by, list(_ORDER))


def by_finding(rows: Rows) -> list[list[Row]]:
    """The rows of each finding and status, each with a `name`."""
    groups: dict[tuple[str, str], list[list[object]]] = {}
    for row in rows:
        groups.setdefault((row["finding_id"], row["status"]), []).append(list(row.values()))
    return [named(Rows(rows.columns, values)) for values in groups.values()]


def findings_headline(rows: Rows) -> str:
    counts = Counter(status for status, _ in {(row["status"], row["finding_id"]) for row in rows})
    parts = ", ".join(f"{counts[status]} {status}" for status in _ORDER if counts[status])
    if counts.keys() & set(OPEN):
        return f"Findings: {parts}."
    return "No open findings." + (f" Closed: {parts}." if parts else "")


def findings_document(rows: Rows) -> Document:
    document = Document([findings_headline(rows)])
    for group in by_finding(rows):
        first, shown = group[0], group[:SERIES_SHOWN]
        document.add(
            Heading(f"{first['status'].capitalize()}: {first['suite']}, {where(first)}"),
            filled_columns(
                ("benchmark", [row["name"] for row in shown]),
                ("before", [quantity(row["value_before"], row["unit"]) for row in shown]),
                ("after", [quantity(row["value_after"], row["unit"]) for row in shown]),
                ("change", [percent(row["delta_pct"]) for row in shown]),
                ("95% interval", [_interval(row) for row in shown]),
                ("cause", [row["cause"] for row in shown]),
            ),
        )
        more = f"And {len(group) - len(shown)} more: --format csv has them all. " if group != shown else ""
        reasons = " ".join(dict.fromkeys(row["reason"] for row in group))
        document.add(f"{more}{reasons} Finding {first['finding_id']}, on {first['host']}.")
        if first["status"] in OPEN:
            document.add(Code(reproducing_command(shown)))
    return document


def where(row: Row) -> str:
    """The commit with its subject and author, or else the range."""
    good, bad = ((row[end] or "")[:7] for end in ("good_sha", "bad_sha"))
    if row["commit_sha"]:
        return f'{bad} "{row["subject"]}" by {row["author"]}' if row["subject"] is not None else bad
    if not (good and bad):
        return f"since run {row['run_id']}"
    count = f", {counted(len(row['untested_shas']), 'commit')}" if row["untested_shas"] else ""
    return f"at {bad}" if good == bad else f"in {good}..{bad}{count}"


def reproducing_command(rows: list[Row]) -> str:
    """The machine's part shows in one commit's runs over time, and the code's in two commits in turns."""
    first = rows[0]
    good, bad = ((first[end] or "")[:12] for end in ("good_sha", "bad_sha"))
    if first["status"] == "environment" or not (good and bad) or good == bad:
        return shlex.join(["benchhouse", "history", "--suite", first["suite"], first["benchmark"]])
    flags = [
        *_flags("--backend", (row["backend"] for row in rows)),
        *_flags("--benchmark", (r["benchmark"] for r in rows)),
    ]
    return shlex.join(["benchhouse", "run", "--ref", bad, "--against", good, *flags])


def _flags(flag: str, values: Iterable[str]) -> list[str]:
    return [word for value in dict.fromkeys(values) for word in (flag, value)]


def _interval(row: Row) -> str:
    return "" if row["ci_low"] is None else f"{percent(row['ci_low'])} to {percent(row['ci_high'])}"
