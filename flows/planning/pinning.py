"""Ties a flow run to the code that it first measured, so that Retry and Resume measure the same."""

from dataclasses import dataclass, replace
from typing import Any

from prefect import get_client
from prefect.client.schemas.objects import FlowRun

from flows.orchestration.steps import name_flow_run
from flows.planning.plan import Plan, make_plan
from flows.planning.request import FLAGS_LABEL, Flags, Request
from warehouse.errors import InputError
from warehouse.git import find_commit
from warehouse.store.database import Database

_LABELS = ("benchhouse.commit", "benchhouse.branch", "benchhouse.edits", "benchhouse.against")
_LANDED = """
SELECT commit_sha, branch, if(dirty, coalesce(edits, 'unknown'), NULL) FROM runs
WHERE flow_run_id = $1 AND commit_sha IS NOT NULL ORDER BY landed_at LIMIT 1
"""


@dataclass(frozen=True)
class Pin:
    sha: str
    branch: str | None
    edits: str | None
    against: str | None = None


def pin(flow_run: FlowRun, plan: Plan) -> None:
    """Labels hold it, since a flow run may crash or be paused before anything has landed."""
    revision = plan.revision
    name_flow_run(" ".join(filter(None, [plan.suite.name, (revision.sha or "")[:7], plan.request.label])))
    if revision.sha:
        values = (revision.sha, revision.branch, revision.edits.hash, plan.against.sha if plan.against else None)
        with get_client(sync_client=True) as client:
            client.update_flow_run_labels(flow_run.id, {k: v or "" for k, v in zip(_LABELS, values, strict=True)})


def pin_of(flow_run: FlowRun, home: str) -> Pin | None:
    """The code that the flow run first measured, from its labels or, where it has none, from its runs."""
    sha, branch, edits, against = (str(flow_run.labels.get(label, "")) or None for label in _LABELS)
    if not sha and flow_run.run_count > 1:
        with Database(home) as database:
            sha, branch, edits = next(iter(database.query(_LANDED, str(flow_run.id)).values), (None,) * 3)
    return Pin(sha, branch, edits, against) if sha else None


def flags_of(flow_run: FlowRun) -> dict[str, Any]:
    """The fields of its request that the command which started the flow run has set, if one did."""
    return Flags.model_validate_json(str(flow_run.labels.get(FLAGS_LABEL, "{}"))).model_dump(exclude_defaults=True)


def pinned_plan(request: Request, pinned: Pin) -> Plan:
    """The folder is used again only if the flow run measured it, and it still has that code."""
    request = replace(request, against=pinned.against or request.against)
    if not request.ref:
        plan = make_plan(request)
        if plan.revision.commit and (plan.revision.commit.sha, plan.revision.edits.hash) == (pinned.sha, pinned.edits):
            return replace(plan, revision=replace(plan.revision, branch=pinned.branch))
    if pinned.edits or not find_commit(request.suite_file.parent, pinned.sha):
        code = (
            f"{pinned.sha[:10]} with uncommitted changes that the folder"
            if pinned.edits
            else f"{pinned.sha[:10]}, which git"
        )
        raise InputError(f"this flow run measured {code} no longer has", remedy="Start a new run instead.")
    plan = make_plan(replace(request, ref=pinned.sha))
    return replace(plan, revision=replace(plan.revision, branch=pinned.branch))
