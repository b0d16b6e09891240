"""Compares what a flow has measured with the other side of --against, or with its baseline."""

from dataclasses import dataclass, field

from flows.baselines import baseline_name, find_baselines
from flows.invocation import SIDE_TAG, Invocation
from warehouse.reports.comparison.gate import Gate
from warehouse.reports.comparison.query import Comparison, compare
from warehouse.reports.comparison.report import comparison_document, headline
from warehouse.reports.document import Bullets, Document
from warehouse.rows import Row, Rows
from warehouse.selectors import selector_of
from warehouse.store.database import Database

# Exit codes, from the one that says most.
_WORST_FIRST = (1, 2, 0)


@dataclass
class Verdicts:
    """There are several comparisons where the jobs were last measured at different commits."""

    document: Document = field(default_factory=Document)
    comparisons: list[Comparison] = field(default_factory=list)
    gates: list[Gate] = field(default_factory=list)

    @property
    def deltas(self) -> Rows | None:
        values = [row for comparison in self.comparisons for row in comparison.deltas.values]
        return Rows(self.comparisons[0].deltas.columns, values) if self.comparisons else None

    @property
    def headline(self) -> str:
        return " ".join(map(headline, self.comparisons))

    @property
    def gate(self) -> Gate | None:
        return min(self.gates, key=lambda gate: _WORST_FIRST.index(gate.exit_code), default=None)


def judge(invocation: Invocation, runs: Rows, database: Database) -> Verdicts:
    request, verdicts = invocation.request, Verdicts()
    if request.against:
        sides, lack = _sides_of_against(invocation, runs)
    elif request.trigger == "schedule" or request.fail_on_regression is not None:
        baselines = find_baselines(invocation, database)
        sides = _sides_of_baselines(invocation, runs, baselines.jobs)
        where = " among this commit's ancestors" if baselines.has_strangers else ""
        lack = None if sides else f"there is no baseline yet{where}. Measure the baseline branch, or use --against"
        if baselines.warnings:
            verdicts.document.add(Bullets([f"Warning: {warning}" for warning in baselines.warnings]))
    else:
        return verdicts
    if lack:
        verdicts.document.add(f"Not all could be compared: {lack}.")
        verdicts.gates += [] if request.fail_on_regression is None else [Gate(2, lack)]
    for title, a, b in sides:
        verdicts.comparisons.append(comparison := compare(database, a, b, request.fail_on_regression))
        verdicts.gates += filter(None, [comparison.gate])
        verdicts.document.add(*comparison_document(comparison, title=title).blocks)
    return verdicts


def _sides_of_against(invocation: Invocation, runs: Rows) -> tuple[list[tuple[str, str, str]], str | None]:
    request = invocation.request
    outcomes = {(run["tags"].get(SIDE_TAG), run["status"] == "ok") for run in runs}
    a, b = (f"invocation_id={invocation.id},{SIDE_TAG}={side}" for side in "ab")
    title = f"{request.against} (A) against {request.ref or 'this folder'} (B)"
    if not {("a", True), ("b", True)} <= outcomes:
        return [], "a side has no ok run"
    return [(title, a, b)], f"a run of {request.against} failed" if ("a", False) in outcomes else None


def _sides_of_baselines(invocation: Invocation, runs: Rows, jobs: list[Row]) -> list[tuple[str, str, str]]:
    if len({job["baseline"] for job in jobs}) == 1:
        alike = {key: values[0] for key in ("backend", "host") if len(set(values := runs.column(key))) == 1}
        parts = [("this run", jobs[0], alike)]
    else:
        parts = [
            (job["backend"], job, {"backend": job["backend"], "host": job["host"], **job["matrix"]}) for job in jobs
        ]
    sides = []
    for name, job, fields in parts:
        # What both selectors set alike, series pair on.
        terms = selector_of({"suite": invocation.suite.name, **fields})
        a, b = f"{job['baseline']},dirty=false,{terms}", f"invocation_id={invocation.id},{terms}"
        sides.append((f"{baseline_name(job)} (A) against {name} (B)", a, b))
    return sides
