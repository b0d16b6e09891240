"""A comparison as a report for the terminal or a pull request."""

from warehouse.reports.cases import naming
from warehouse.reports.comparison.explanation import explanation
from warehouse.reports.comparison.gate import Gate, whole_run_shift
from warehouse.reports.comparison.query import Comparison
from warehouse.reports.document import Block, Bullets, Document, Heading, filled_columns
from warehouse.reports.text import counted, percent, quantity
from warehouse.rows import Row, Rows

# Keeps a report within the 65,536 characters of a GitHub comment.
ROWS_A_SECTION = 25
DIFFERENCES_SHOWN = 10

_SECTIONS = {
    "slower": "Slower",
    "faster": "Faster",
    "unsure": "Unsure",
    "same": "Same",
    "only_a": "Only in A",
    "only_b": "Only in B",
}
_CHANGES = ("slower", "faster")
_GATE_OUTCOMES = ("passed", "failed", "undecided")


def comparison_document(comparison: Comparison, *, title: str | None = None, everything: bool = False) -> Document:
    """The verdict, and then the rows.

    Unless `everything` is set, those are the primary metrics and others where they alone changed, less those that only
    went with a shift of the whole run.
    """
    opening: list[Block] = [Heading(title or f"{comparison.a} (A) against {comparison.b} (B)"), headline(comparison)]
    warnings = [f"Warning: {warning}" for warning in comparison_warnings(comparison)]
    caveats = [Bullets(warnings)] if warnings else []
    gate = comparison.gate
    document = Document([gate_line(gate), *caveats, *opening] if gate else [*opening, *caveats])
    deltas = comparison.deltas
    rows, name_of = deltas if everything else _telling(deltas), naming(deltas)
    verdicts, changes = rows.column("verdict"), rows.column("delta_pct")
    for verdict, heading in _SECTIONS.items():
        section = [place for place, own in enumerate(verdicts) if own == verdict]
        if not section:
            continue
        if verdict != "same":
            section.sort(key=lambda place: -abs(changes[place] or 0))
        shown = rows.at(section if everything else section[:ROWS_A_SECTION])
        document.add(Heading(heading, 3), *_table([row | {"name": name_of(row)} for row in shown]))
        if len(shown) < len(section):
            document.add(f"And {len(section) - len(shown)} more; --all shows them.")
    document.add(*explanation(comparison.causes))
    return document


def headline(comparison: Comparison) -> str:
    summary = comparison.summary
    counts = [
        f"{summary[verdict]} {name[0].lower()}{name[1:]}" for verdict, name in _SECTIONS.items() if summary[verdict]
    ]
    if not counts:
        return "Neither side has benchmark results."
    mean = summary["geomean_pct"]
    if mean is None:
        return f"{', '.join(counts)}."
    return f"{', '.join(counts)}. Geometric mean: {percent(mean)} (above zero is slower)."


def gate_line(gate: Gate) -> str:
    return f"Gate {_GATE_OUTCOMES[gate.exit_code]}: {gate.reason}."


def comparison_warnings(comparison: Comparison) -> list[str]:
    summary = comparison.summary
    differences = summary["differences"]
    warnings = []
    if comparison.busy_runs:
        warnings.append(f"the machine was busy in {comparison.busy_runs} of {counted(comparison.runs, 'run')}")
    if summary["run_shift_pct"] is not None and not (comparison.gate and "whole run" in comparison.gate.reason):
        warnings.append(whole_run_shift(summary["run_shift_pct"]))
    warnings += [f"the sides also differ in {difference}" for difference in differences[:DIFFERENCES_SHOWN]]
    if len(differences) > DIFFERENCES_SHOWN:
        warnings.append(f"and in {len(differences) - DIFFERENCES_SHOWN} more ways, which --format json lists")
    if summary["has_overlap"]:
        warnings.append("some runs are on both sides, and a run is no evidence against itself")
    if summary["from_samples"]:
        warnings.append(
            f"{counted(summary['from_samples'], 'benchmark')} with one run a side and no history,"
            " where only a large change gets a verdict; repeat the runs to see smaller ones"
        )
    if summary["only_a"] and summary["only_b"] and not summary["judged"] and not summary["unsure"]:
        warnings.append("no series is on both sides; to compare across a field or param, set it in both selectors")
    return warnings


def _telling(deltas: Rows) -> Rows:
    verdicts, shifts, are_primary = map(deltas.column, ("verdict", "run_shift_pct", "is_primary"))
    kept = {place for place, is_primary in enumerate(are_primary) if is_primary}
    if changed := [place for place, verdict in enumerate(verdicts) if place not in kept and verdict in _CHANGES]:
        of_case = {_case(row): row["verdict"] for row in deltas.at(sorted(kept))}
        others = zip(changed, deltas.at(changed), strict=True)
        kept.update(place for place, row in others if row["verdict"] != of_case.get(_case(row)))
    return deltas.at(place for place in sorted(kept) if verdicts[place] != "unsure" or shifts[place] is None)


def _case(row: Row) -> str:
    return repr([row[field] for field in ("suite", "backend", "host", "device", "benchmark", "params", "occurrence")])


def _table(rows: list[Row]) -> list[Rows | str]:
    """A reason that all rows share is said once, below them."""
    reasons = {row["reason"] for row in rows}
    columns = {
        "benchmark": [row["name"] for row in rows],
        "A": [quantity(row["value_a"], row["unit"]) for row in rows],
        "B": [quantity(row["value_b"], row["unit"]) for row in rows],
        "change": [percent(row["delta_pct"]) if row["runs_a"] and row["runs_b"] else "" for row in rows],
        "95% interval": [_interval(row) for row in rows],
        "q": ["" if row["q_value"] is None else f"{row['q_value']:.2g}" for row in rows],
        "reason": [row["reason"] if len(reasons) > 1 else "" for row in rows],
    }
    table = filled_columns(*columns.items())
    return [table] if len(reasons) > 1 else [table, f"Reason: {reasons.pop()}."]


def _interval(row: Row) -> str:
    return "" if row["ci_low"] is None else f"{percent(row['ci_low'])} to {percent(row['ci_high'])}"
