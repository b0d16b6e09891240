"""What each thread did during an op or a batch, and where it waited."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import groupby

from warehouse.reports.profile.choice import CHOSEN_OPS, Choice, Side, prepare_raw_ops
from warehouse.reports.profile.tables import device_banner, number, run_title, without
from warehouse.reports.text import printable
from warehouse.rows import Row, Rows
from warehouse.store.database import Database

HMX_THREAD = 10
BUBBLES_SHOWN = 15
_RULE = 100
_SHORT_EVENTS = {"HVX_COMP": "V-COMP", "HMX_COMP": "M-COMP"}
_TRACKS = {"compute": "Compute", "dma": "DMA"}


class Timeline(StrEnum):
    SUMMARY = "summary"
    BUBBLES = "bubbles"


def timeline(database: Database, side: Side, choice: Choice, kind: Timeline, min_cycles: int, by_device: bool) -> Rows:
    prepare_raw_ops(database, side.run_ids, choice)
    chosen = f"WITH picked AS MATERIALIZED (FROM {CHOSEN_OPS})"
    order = "ORDER BY run_id, if($6, device, ''), position, thread"
    parameters = (side.run_ids, *choice.parameters, by_device)
    if kind is Timeline.SUMMARY:
        return database.query(f"{chosen} FROM busy_threads('picked') {order}, event", *parameters)
    return database.query(f"{chosen} FROM idle_threads('picked', $7) {order}, track", *parameters, min_cycles)


def timeline_rows(rows: Rows) -> Rows:
    return without(("position",), rows, [row for row in rows if row["thread"] is not None])


def timeline_text(rows: Rows, side: Side, kind: Timeline, min_cycles: int, by_device: bool) -> str:
    runs = {run["run_id"]: run for run in side.runs}
    lines: list[str] = []
    for run_id, of_run in groupby(rows, lambda row: row["run_id"]):
        if len(runs) > 1:
            lines += ["", printable(run_title(runs[run_id]))]
        for device, of_device in groupby(of_run, lambda row: by_device and row["device"]):
            if device:
                lines.append(device_banner(device))
            for _, of_op in groupby(of_device, lambda row: row["seq"]):
                lines += _op_lines(list(of_op), kind, min_cycles)
    return "\n".join(lines)


def _op_lines(rows: Sequence[Row], kind: Timeline, min_cycles: int) -> Iterator[str]:
    op = rows[0]
    cycles = "" if op["cycles"] is None else f" {op['cycles']} cycles"
    yield "=" * _RULE
    yield printable(f"{op['op']} ({op['dims'] or ''} : {op['dtypes'] or ''}) - {number(op['usec'])} usec{cycles}")
    yield "=" * _RULE
    if op["thread"] is None:
        yield "  No trace events recorded."
    elif kind is Timeline.SUMMARY:
        yield from _busy_lines(rows)
    else:
        yield from _idle_lines(rows)
        yield from _bubble_lines(rows, min_cycles)


def _unit(thread: int) -> str:
    return "(HMX)" if thread == HMX_THREAD else "(HVX)"


def _short(event: str) -> str:
    return _SHORT_EVENTS.get(event) or printable(event).removeprefix("HVX_").removeprefix("HMX_").replace("_", "-")


def _busy_lines(rows: Sequence[Row]) -> Iterator[str]:
    for thread, of_thread in groupby(rows, lambda row: row["thread"]):
        events = sorted(f"{_short(row['event'])} {row['busy_cycles']} ({row['busy_pct']:.1f}%)" for row in of_thread)
        yield f"  {f'Thread {thread} {_unit(thread)}':<16}: {' | '.join(events)}"


def _percent(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1f}%"


def _idle_share(track: Row | None) -> str:
    if track is None:
        return "n/a"
    unknown = f" (and {_percent(track['unknown_pct'])} unknown)" if track["unknown_cycles"] else ""
    return _percent(track["idle_pct"]) + unknown


def _idle_lines(rows: Sequence[Row]) -> Iterator[str]:
    tracks = {(row["thread"], row["track"]): row for row in rows}
    threads = list(dict.fromkeys(row["thread"] for row in rows))
    means = {row["track"]: row["avg_idle_pct"] for row in rows}
    yield "  Combined Idle Statistics:"
    yield f"    Active Threads   : {', '.join(map(str, threads))}"
    yield f"    Avg Thread Compute IDLE : {_percent(means.get('compute'))}"
    yield f"    Avg Thread DMA IDLE     : {_percent(means.get('dma'))}"
    yield "-" * _RULE
    yield "  Per-Thread Idle Analysis:"
    for thread in threads:
        shares = (f"{title} Idle: {_idle_share(tracks.get((thread, track)))}" for track, title in _TRACKS.items())
        yield f"    Thread {thread:<2} {_unit(thread)} -> {' | '.join(shares)}"


def _bubble_lines(rows: Sequence[Row], min_cycles: int) -> Iterator[str]:
    bubbles = [(row, bubble) for row in rows for bubble in row["longest_bubbles"] or []]
    yield "-" * _RULE
    if not bubbles:
        yield f"  No significant bubbles detected (all idle gaps < {min_cycles} cycles)."
        return
    yield f"  Significant Bubbles (>= {min_cycles} cycles):"
    for row, bubble in sorted(bubbles, key=lambda found: -found[1]["cycles"])[:BUBBLES_SHOWN]:
        yield (
            f"    Thread {row['thread']} {_TRACKS[row['track']]:<7}: bubble of {bubble['cycles']} cycles "
            f"({bubble['pct']:.1f}%) at {bubble['from_cycle']} to {bubble['to_cycle']}"
        )
