"""The ops behind a change."""

from warehouse.reports.document import Block, Bullets, Heading, filled_columns
from warehouse.reports.text import percent, quantity
from warehouse.rows import Row, Rows

_CATEGORIES = {"op": "Op", "host": "Host op", "kernel": "GPU kernel"}


def ops_blocks(ops: Rows) -> list[Block]:
    """The report's section on ops, from the rows of leading_ops. It names only those that are a cause."""
    if not ops:
        return []
    blocks: list[Block] = [Heading("The ops behind the change", 3)]
    if not any(row["is_cause"] for row in ops):
        blocks.append("No op explains a change. `benchhouse profile A --compare B` lists them all.")
    for category in dict.fromkeys(row["category"] for row in ops):
        rows = [row for row in ops if row["category"] == category]
        if causes := [row for row in rows if row["is_cause"]]:
            blocks.append(_table(causes))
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


def _table(rows: list[Row]) -> Rows:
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
