"""How the ops of two sides differ, in total and per call."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from warehouse.reports.document import Block, Code, Document
from warehouse.reports.profile.choice import Choice, Side, prepare_raw_ops
from warehouse.reports.profile.tables import (
    CATEGORY_TITLES,
    DIMS,
    DTYPES,
    OP,
    Column,
    Style,
    by_category,
    change,
    number,
    present,
    signed,
    two_places,
    without,
)
from warehouse.reports.text import printable
from warehouse.rows import Row, Rows
from warehouse.store.database import Database

_COUNTS = [Column("count_a", "Count A", number), Column("count_b", "Count B", number)]
_AVERAGES = [Column("avg_usec_a", "Avg usec A", two_places), Column("avg_usec_b", "Avg usec B", two_places)]
_TOTALS = [
    Column("tot_usec_a", "Tot usec A", number),
    Column("tot_usec_b", "Tot usec B", number),
    Column("delta_usec", "Delta usec", signed),
]
_DELTA = Column("delta_pct", "Delta %", change, "n/a")
_PER_CALL = Column("per_call_pct", "Per call %", change, "n/a", "per-call")
_KERNELS = [Column("kernels_a", "Kernel A", name="kernel"), Column("kernels_b", "Kernel B", name="kernel")]
_NO_ROWS = dict.fromkeys(("count_a", "count_b", "tot_usec_a", "tot_usec_b"), 0)


def compare(database: Database, a: Side, b: Side, choice: Choice) -> Rows:
    """The rows of `compared_totals`, largest change first."""
    both = a.run_ids + b.run_ids
    if choice.needs_raw_ops:
        prepare_raw_ops(database, both, choice)
        return database.query(
            "WITH summed AS (FROM summed_ops($1, $2, $3, $4, $5, false, false)) FROM compared_totals('summed', $6, $7)",
            both,
            *choice.parameters,
            a.run_ids,
            b.run_ids,
        )
    return database.query(
        "WITH landed AS (FROM landed_totals($1, $2)) FROM compared_totals('landed', $3, $4)",
        both,
        choice.devices,
        a.run_ids,
        b.run_ids,
    )


def comparison_rows(compared: Rows, min_delta: float, top: int | None) -> Rows:
    """The rows and columns of `op_delta`."""
    rows = [row for row in compared if row["is_op"] and row["level"] == "shape" and _is_shown(row, min_delta)]
    return without(("level", "is_op", "avg_mhz_a", "avg_mhz_b"), compared, rows[:top])


def comparison_warnings(compared: Rows, a: Side, b: Side) -> list[str]:
    warnings = []
    batches = _batches(compared)
    if batches["count_a"] != batches["count_b"]:
        counts = f"A {number(batches['count_a'])}, B {number(batches['count_b'])}"
        warnings.append(f"OPBATCH counts differ ({counts}), one log may be incomplete")
    for label, side in (("A", a), ("B", b)):
        logs = [run for run in side.runs if "hexagon" in run["formats"]]
        # The benchmark programs of llama.cpp print results instead of closing lines.
        if any("closing_line" not in run["tags"] and not run["result_count"] for run in logs):
            warnings.append(f"log {label} has no common_perf_print line, run may be incomplete")
        warnings += [
            f"log {label} lacks {run['tags']['missing_ops']} ops that its batches ran, so it is incomplete"
            for run in logs
            if "missing_ops" in run["tags"]
        ]
        if len({(run["backend"], *run["matrix"].items()) for run in side.runs}) > 1:
            warnings.append(f"side {label} averages runs of different backends or settings; add backend=NAME to it")
    return warnings


def comparison_document(compared: Rows, a: Side, b: Side, style: Style, min_delta: float = 0) -> Document:
    sections = by_category([row for row in compared if row["is_op"]])
    lines = [
        f"  A (baseline) : {_described(a)}",
        f"  B (new)      : {_described(b)}",
        "  Deltas are B - A: negative means B is faster\n",
        *_summary(sections, _batches(compared)),
        *(f"  WARNING: {warning}" for warning in comparison_warnings(compared, a, b)),
    ]
    excluded = " (OPBATCH excluded from op totals)" if "op" in sections and "hexagon" in a.runs[0]["formats"] else ""
    document = Document([style.heading(f"Compare Summary{excluded}"), Code("\n".join(lines))])
    for category, rows in sections.items():
        prefix = "" if category == "op" else f"{CATEGORY_TITLES.get(category, category)}: "
        document.add(*_tables(rows, prefix, style, min_delta))
    return document


def _described(side: Side) -> str:
    return printable(side.name) + (f" (the mean of {len(side.runs)} runs)" if len(side.runs) > 1 else "")


def _batches(compared: Rows) -> Row:
    return next((row for row in compared if (row["category"], row["level"]) == ("batch", "category")), _NO_ROWS)


def _at(level: str, rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row["level"] == level]


def _has_other_counts(rows: Sequence[Row]) -> bool:
    """Where the sides made the same calls, the change per call is that of the total."""
    return any(row["count_a"] != row["count_b"] for row in rows)


def _summary(sections: dict[str, list[Row]], batches: Row) -> Iterator[str]:
    clocks = []
    for category, rows in sections.items():
        (total,) = _at("category", rows)
        title = printable(CATEGORY_TITLES.get(category, category))
        yield f"  {title:<13}: A {number(total['count_a'])}  B {number(total['count_b'])}"
        yield (
            f"  Tot op usec  : A {number(total['tot_usec_a'])}  B {number(total['tot_usec_b'])}  "
            f"delta {signed(total['delta_usec'])} ({change(total['delta_pct'])})"
        )
        if _has_other_counts(rows):
            yield f"  Per call     : {change(total['per_call_pct'])} over the shapes that both ran"
        if total["avg_mhz_a"] or total["avg_mhz_b"]:
            clocks = ["n/a" if mhz is None else f"{mhz:.1f}" for mhz in (total["avg_mhz_a"], total["avg_mhz_b"])]
    if clocks or batches is not _NO_ROWS:
        a, b = (f"{number(batches[f'count_{side}'])} / {number(batches[f'tot_usec_{side}'])} usec" for side in "ab")
        yield f"  OPBATCH      : A {a}  B {b}"
    if clocks:
        yield f"  Avg op mhz   : A {clocks[0]}  B {clocks[1]}"


def _is_shown(row: Row, min_delta: float) -> bool:
    """A shape goes by its change per call. An op stays if its total or its calls changed enough."""
    changes = [row["per_call_pct"]] if row["level"] == "shape" else [row["delta_pct"], row["per_call_pct"] or 0]
    return any(percent is None or abs(percent) >= min_delta for percent in changes)


def _tables(rows: Sequence[Row], prefix: str, style: Style, min_delta: float) -> Iterator[Block]:
    ops = [row for row in _at("op", rows) if _is_shown(row, min_delta)]
    yield style.heading(f"{prefix}Per-Op Rollup (delta = B - A, sorted by abs delta usec)")
    yield style.table([OP, *_COUNTS, *_TOTALS, _DELTA, *([_PER_CALL] if _has_other_counts(rows) else [])], ops)

    shapes = _at("shape", rows)
    key = present([OP, DIMS, DTYPES], shapes)
    shared = [row for row in shapes if row["count_a"] and row["count_b"] and _is_shown(row, min_delta)][: style.top]
    kernels = _KERNELS if any(row["kernels_a"] != row["kernels_b"] for row in shared) else []
    yield style.heading(f"{prefix}Per-Group Compare (delta = B - A, top {style.top} sorted by abs delta usec)")
    yield style.table(
        [*key, *kernels, *_COUNTS, *_AVERAGES, replace(_DELTA, field="per_call_pct", name="delta-pct"), *_TOTALS],
        shared,
    )

    for side, other in ("ab", "ba"):
        yield style.heading(f"{prefix}Groups only in {side.upper()} (Top {style.top} sorted by tot usec)")
        figures = [
            Column(f"count_{side}", "Count", number, name="count"),
            Column(f"tot_usec_{side}", "Tot usec", number, name="tot-usec"),
        ]
        yield style.table(key + figures, [row for row in shapes if not row[f"count_{other}"]][: style.top])
