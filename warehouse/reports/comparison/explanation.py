"""The part of a report that says which ops, layers or functions are behind a change."""

from warehouse.reports.comparison.causes import Causes
from warehouse.reports.document import Block, Bullets, Heading, filled_columns
from warehouse.reports.text import percent, quantity
from warehouse.rows import Row, Rows

CALLERS_SHOWN = 3
_CATEGORIES = {"op": "Op", "host": "Host op", "kernel": "GPU kernel"}


def explanation(causes: Causes) -> list[Block]:
    """It names only what is a cause."""
    if not causes.has_profiles:
        return []
    kind = "op" if causes.ops else "function"
    blocks: list[Block] = [Heading(f"The {kind}s behind the change", 3)]
    if named := causes.named:
        blocks.append(f"Cause: {named['cause']}, with {round(named['cause_pct'])}% of the change.")
    else:
        blocks.append(f"No {kind} explains a change. `benchhouse profile A --compare B` lists them all.")
    if causes.functions:
        blocks.append(_functions_table(causes.functions))
    if named and named["layer_path"]:
        blocks.append(_layers_table(causes.layers))
    return blocks + _ops_blocks(causes.ops)


def _functions_table(rows: Rows) -> Rows:
    return filled_columns(
        ("function", rows.column("function")),
        ("share", [f"{round(row['cause_pct'])}%" for row in rows]),
        ("of the samples", [_from_to(f"{row['total_pct_a']:.1f}%", f"{row['total_pct_b']:.1f}%") for row in rows]),
        ("called from", [" ← ".join(row["callers"][:CALLERS_SHOWN]) for row in rows]),
    )


def _layers_table(rows: Rows) -> Rows:
    return filled_columns(
        ("layer", rows.column("layer_path")),
        ("change", [_change(row["cause_usec"]) for row in rows]),
        ("share", [f"{round(row['cause_pct'])}%" for row in rows]),
        ("time", [_from_to(_time(row["usec_a"]), _time(row["usec_b"])) for row in rows]),
        ("ops", [", ".join(row["ops"]) for row in rows]),
    )


def _ops_blocks(ops: Rows) -> list[Block]:
    blocks: list[Block] = []
    for category in dict.fromkeys(row["category"] for row in ops):
        rows = [row for row in ops if row["category"] == category]
        if causes := [row for row in rows if row["is_cause"]]:
            blocks.append(_ops_table(causes))
        total = rows[0]
        blocks.append(
            f"{_CATEGORIES.get(category, category.capitalize())} time per run: {_time(total['category_usec_a'])} → "
            f"{_time(total['category_usec_b'])} ({percent(total['category_delta_pct'])}), of which "
            f"{_change(total['category_calls_usec'])} from the number of calls and "
            f"{_change(total['category_speed_usec'])} from their speed."
        )
        if notes := _notes(total):
            blocks.append(Bullets(notes))
    return blocks


def _ops_table(rows: list[Row]) -> Rows:
    return filled_columns(
        ("op", [row["op"] for row in rows]),
        ("dims", [row["dims"] or "" for row in rows]),
        ("dtypes", [row["dtypes"] or "" for row in rows]),
        ("change", [_change(row["cause_usec"]) for row in rows]),
        ("share", [f"{round(row['cause_pct'])}%" for row in rows]),
        ("calls", [_from_to(f"{row['count_a']:,.10g}", f"{row['count_b']:,.10g}") for row in rows]),
        ("typical call", [_from_to(_time(row["typical_usec_a"]), _time(row["typical_usec_b"])) for row in rows]),
        ("new code path", [_code_path(row["kernels_a"], row["kernels_b"]) for row in rows]),
    )


def _notes(total: Row) -> list[str]:
    notes = []
    if round(total["common_pct"] or 0):
        notes.append(f"The calls of all ops changed alike by {percent(total['common_pct'])}")
    if total["between_ops_usec"]:
        notes.append(f"Unexplained: {_change(total['between_ops_usec'])} in batches but outside their ops")
    if (beyond := total["unexplained_pct"]) is not None:
        notes.append(f"Unexplained: the benchmarks' time changed by {percent(beyond)} relative to these ops' time")
    return notes


def _time(usec: float | None) -> str:
    return "none" if usec is None else quantity(usec / 1e6, "s")


def _change(usec: float) -> str:
    return "0" if abs(usec) < 1e-6 else ("+" if usec > 0 else "") + _time(usec)


def _from_to(before: str, after: str) -> str:
    return before if before == after else f"{before} → {after}"


def _code_path(before: str | None, after: str | None) -> str:
    return f"{before} → {after}" if before and after and before != after else ""
