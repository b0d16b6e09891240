"""The ops behind a change."""

from itertools import groupby

from warehouse.reports.document import Block, Bullets, Heading, filled_columns
from warehouse.reports.text import percent, quantity
from warehouse.rows import Row, Rows

_CATEGORIES = {"op": "Op", "host": "Host op", "kernel": "GPU kernel"}


def ops_blocks(ops: Rows) -> list[Block]:
    """The report's section on ops. `ops` are leading rows of ab_ops, each with an `unexplained_pct`."""
    blocks: list[Block] = [Heading("The ops behind the change", 3)] if ops else []
    for category, group in groupby(ops, key=lambda row: row["category"]):
        rows = list(group)
        total = rows[0]
        blocks.append(
            f"{_CATEGORIES.get(category, category.capitalize())} time per run: {_time(total['category_usec_a'])} → "
            f"{_time(total['category_usec_b'])} ({percent(total['category_delta_pct'])}), of which "
            f"{_change(total['category_calls_usec'])} from the number of calls and "
            f"{_change(total['category_speed_usec'])} from their speed."
        )
        if changed := [row for row in rows if row["delta_usec"]]:
            blocks.append(_table(changed))
        if left := _unexplained(rows[-1]):
            blocks.append(Bullets(left))
    return blocks


def _table(rows: list[Row]) -> Rows:
    return filled_columns(
        ("op", [row["op"] for row in rows]),
        ("dims", [row["dims"] or "" for row in rows]),
        ("dtypes", [row["dtypes"] or "" for row in rows]),
        ("change", [_change(row["delta_usec"]) for row in rows]),
        ("share", [_share(row["share_pct"]) for row in rows]),
        ("more calls", [_change(row["calls_usec"]) for row in rows]),
        ("slower calls", [_change(row["speed_usec"]) for row in rows]),
        ("calls", [_from_to(f"{row['count_a']:,.10g}", f"{row['count_b']:,.10g}") for row in rows]),
        ("per call", [_from_to(_time(row["avg_usec_a"]), _time(row["avg_usec_b"])) for row in rows]),
        ("new code path", [_code_path(row["kernels_a"], row["kernels_b"]) for row in rows]),
    )


def _unexplained(last: Row) -> list[str]:
    notes = []
    if last["remaining_usec"]:
        notes.append(f"All other groups: {_change(last['remaining_usec'])} {_share(last['remaining_pct'])}".rstrip())
    if last["between_ops_usec"]:
        notes.append(f"Unexplained: {_change(last['between_ops_usec'])} in batches but outside their ops")
    if (beyond := last["unexplained_pct"]) is not None:
        notes.append(f"Unexplained: the benchmarks' time changed by {percent(beyond)} relative to these ops' time")
    return notes


def _time(usec: float | None) -> str:
    return "none" if usec is None else quantity(usec / 1e6, "s")


def _change(usec: float) -> str:
    return "0" if abs(usec) < 1e-6 else ("+" if usec > 0 else "") + _time(usec)


def _share(pct: float | None) -> str:
    return "" if pct is None else f"{round(pct)}%"


def _from_to(before: str, after: str) -> str:
    return before if before == after else f"{before} → {after}"


def _code_path(before: str | None, after: str | None) -> str:
    return f"{before} → {after}" if before and after and before != after else ""
