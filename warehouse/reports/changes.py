"""Steps, grouped by the commit at which they start."""

from itertools import groupby

from warehouse.reports.cases import named
from warehouse.reports.document import Document, Heading, filled_columns
from warehouse.reports.text import percent, quantity, short_commit
from warehouse.rows import Row, Rows


def changes_document(changes: Rows) -> Document:
    document = Document()
    for _, group in groupby(named(changes), key=lambda step: step["commit_sha"] or step["run_id"]):
        steps = list(group)
        first = steps[0]
        place = f"Commit {short_commit(first['commit_sha'])}" if first["commit_sha"] else f"Run {first['run_id']}"
        columns = {
            "benchmark": [step["name"] for step in steps],
            "before": [quantity(step["value_before"], step["unit"]) for step in steps],
            "after": [quantity(step["value_after"], step["unit"]) for step in steps],
            "change": [percent(step["delta_pct"]) for step in steps],
            "verdict": [step["verdict"] for step in steps],
            "confidence": [step["confidence"] and f"{min(step['confidence'], 0.999):.1%}" for step in steps],
            "range": [_range(step) for step in steps],
            "accepted": [(step["note"] or "yes") if step["is_accepted"] else "" for step in steps],
        }
        title = f"{place}, first measured {first['started_at']:%Y-%m-%d}"
        document.add(Heading(title), filled_columns(*columns.items()))
    return document


def _range(step: Row) -> str:
    if not step["commit_sha"] or not step["previous_commit_sha"]:
        return f"since run {step['previous_run_id']}"
    if step["commit_sha"] == step["previous_commit_sha"]:
        return "the commit did not change"
    return f"{short_commit(step['previous_commit_sha'])}..{short_commit(step['commit_sha'])}"
