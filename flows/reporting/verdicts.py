"""Compares what a flow has measured with the other side of --against, or with its baseline."""

from dataclasses import dataclass, field, replace

from flows.planning.invocation import SIDE_TAG, Invocation
from flows.reporting.baselines import against_baseline, may_have_baseline
from warehouse.reports.comparison.gate import Gate, failure_among
from warehouse.reports.comparison.query import Comparison, compare
from warehouse.reports.comparison.report import comparison_document, gate_line, headline
from warehouse.reports.document import Document
from warehouse.rows import Rows
from warehouse.store.database import Database


@dataclass(frozen=True)
class Verdicts:
    """A flow's comparison. `deltas` and `gate` are None where nothing was compared, or they were not asked for."""

    document: Document = field(default_factory=Document)
    headline: str = ""
    deltas: Rows | None = None
    gate: Gate | None = None
    is_asked_for: bool = True


def judge(invocation: Invocation, runs: Rows, database: Database) -> Verdicts:
    request = invocation.request
    is_gate = request.fail_on_regression is not None
    if request.against:
        title = f"{request.against} (A) against {request.ref or 'this folder'} (B)"
        comparison, lack = _compare_sides(invocation, runs, database)
    elif not is_gate and request.trigger != "schedule":
        return _unasked(invocation, runs, database)
    elif "ok" not in runs.column("status"):
        title, comparison, lack = "", None, "no run is ok"
    else:
        found = against_baseline(invocation, database)
        title, comparison, lack = found.title, found.comparison, found.lack
    gate = comparison.gate if comparison else None
    if is_gate and not gate:
        gate = failure_among(database, f"invocation_id={invocation.id}" + (f",{SIDE_TAG}=b" if request.against else ""))
    if is_gate and lack and not (gate and gate.exit_code == 1):
        gate = Gate(2, lack)
    notes = [f"Not all could be compared: {lack}."] if lack and not (gate and gate.reason == lack) else []
    if not comparison:
        return Verdicts(Document([*([gate_line(gate)] if gate else []), *notes]), gate=gate)
    document = comparison_document(replace(comparison, gate=gate), title=title)
    document.add(*notes)
    return Verdicts(document, headline(comparison), comparison.deltas, gate)


def _unasked(invocation: Invocation, runs: Rows, database: Database) -> Verdicts:
    """The verdicts of a plain run that has a baseline. They go into its artifact, and not on the screen."""
    if "ok" not in runs.column("status") or not may_have_baseline(invocation, database):
        return Verdicts()
    found = against_baseline(invocation, database)
    if not found.comparison:
        return Verdicts()
    document = comparison_document(found.comparison, title=found.title)
    return Verdicts(document, f"Against the baseline: {headline(found.comparison)}", is_asked_for=False)


def _compare_sides(invocation: Invocation, runs: Rows, database: Database) -> tuple[Comparison | None, str | None]:
    """The comparison, and what it lacks."""
    request = invocation.request
    outcomes = {(run["tags"].get(SIDE_TAG), run["status"] == "ok") for run in runs}
    if not {("a", True), ("b", True)} <= outcomes:
        failed = ("b", False) in outcomes
        return None, f"{request.ref or 'this folder' if failed else request.against} has no ok run"
    a, b = (f"invocation_id={invocation.id},{SIDE_TAG}={side}" for side in "ab")
    lack = f"a run of {request.against} failed" if ("a", False) in outcomes else None
    return compare(database, a, b, invocation.plan.limits, request.benchmarks), lack
