"""Draws a profile as a flame graph in SVG, or the change between two as a differential one."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from warehouse.errors import InputError
from warehouse.reports.comparison.query import select_deltas
from warehouse.reports.files import write_file
from warehouse.reports.profile.choice import CHOSEN_OPS, Choice, Side, is_sampled, prepare_raw_ops
from warehouse.reports.text import printable
from warehouse.rows import Rows
from warehouse.store.database import Database

WIDTH, MARGIN, TOP, ROW = 1200, 10, 56, 17
CHARACTER_WIDTH = 6.7
NARROWEST = 3
# The width by which the narrowest frame is judged where the reader can zoom in.
ZOOMABLE_WIDTH = 3000
DEEPEST = 200

_OF_OPS = f"WITH picked AS (FROM {CHOSEN_OPS}) FROM flame_stacks('picked', $6, $7)"
_OF_COMPARED_SAMPLES = "FROM scaled_stacks('compared_runs', 'compared')"


@dataclass
class _Frame:
    """A frame's weight on each side, with all that it calls."""

    name: str
    a: float = 0
    b: float = 0
    callees: dict[str, "_Frame"] = field(default_factory=dict)


def write_flame(database: Database, a: Side, b: Side | None, choice: Choice, output: Path) -> None:
    run_ids = a.run_ids + (b.run_ids if b else [])
    prepare_raw_ops(database, run_ids, choice)
    if b and is_sampled(database, a) and choice == Choice():
        select_deltas(database, a.selector, b.selector)
        stacks = database.query(_OF_COMPARED_SAMPLES)
    else:
        stacks = database.query(_OF_OPS, run_ids, *choice.parameters, a.run_ids, (b or a).run_ids)
    root = _tree(stacks)
    if not (root.a and root.b):
        raise InputError("there is nothing to draw", remedy="Give profiles of one kind, and a --filter that matches.")
    write_file(output, _svg(root, f"{a.name} → {b.name}" if b else a.name, is_differential=b is not None), database)


def flame_frames(stacks: Rows) -> Rows:
    """The frames that are wide enough to draw. `left` and `width` are parts of side B, and `added` is a part of A."""
    root = _tree(stacks)
    placed = _placed(root, ZOOMABLE_WIDTH / root.b, 0) if root.a and root.b else ()
    return Rows(
        ("name", "depth", "left", "width", "added", "growth"),
        [
            (frame.name, depth, left / ZOOMABLE_WIDTH, frame.b / root.b, (frame.b - frame.a) / root.a, _growth(frame))
            for frame, left, depth in placed
        ],
    )


def _tree(stacks: Rows) -> _Frame:
    root = _Frame("all")
    for names, a, b in stacks.values:
        path = [root]
        for name in names[:DEEPEST]:
            path.append(path[-1].callees.setdefault(name, _Frame(name)))
        for frame in path:
            frame.a, frame.b = frame.a + (a or 0), frame.b + (b or 0)
    return root


def _placed(frame: _Frame, scale: float, left: float = MARGIN, depth: int = 0) -> Iterator[tuple[_Frame, float, int]]:
    if frame.b * scale >= NARROWEST:
        yield frame, left, depth
        for _, callee in sorted(frame.callees.items()):
            yield from _placed(callee, scale, left, depth + 1)
            left += callee.b * scale


def _svg(root: _Frame, title: str, *, is_differential: bool) -> str:
    scale = (WIDTH - 2 * MARGIN) / root.b
    placed = list(_placed(root, scale))
    height = TOP + ROW * (1 + max(depth for *_, depth in placed)) + MARGIN
    legend = "Width is time, and a frame stands on its caller. Point at one for its name."
    if is_differential:
        legend = "Width is time in the second profile. Red grew, blue shrank, and what only the first has is not drawn."
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" height="{height}" '
        'font-family="monospace" font-size="11"><rect width="100%" height="100%" fill="white"/>',
        f'<text x="{MARGIN}" y="22" font-size="15" font-weight="bold">{_text(title)}</text>',
        f'<text x="{MARGIN}" y="42" fill="#555">{legend}</text>',
    ]
    for frame, left, depth in placed:
        width, top = frame.b * scale, height - MARGIN - ROW * (depth + 1)
        about = f"{frame.name}: {100 * frame.b / root.b:.2f}%"
        if is_differential:
            about += f", adds {100 * (frame.b - frame.a) / root.a:+.2f}% of the first profile's time"
        fill = (
            _colour_of_change(frame) if is_differential else f"hsl({20 + zlib.crc32(frame.name.encode()) % 30},85%,68%)"
        )
        parts.append(
            f'<g><title>{_text(about)}</title><rect x="{left:.1f}" y="{top}" width="{width:.1f}" height="{ROW - 1}" '
            f'fill="{fill}" stroke="white" stroke-width="0.5"/>'
            f'<text x="{left + 3:.1f}" y="{top + 12}">{_text(_fitting(frame.name, width))}</text></g>'
        )
    return "\n".join([*parts, "</svg>\n"])


def _growth(frame: _Frame) -> float:
    """1 for a frame that has doubled or is new, and -1 for one that has halved."""
    return max(-1, min(1, 2 * (frame.b - frame.a) / max(frame.a, frame.b)))


def _colour_of_change(frame: _Frame) -> str:
    strength = abs(_growth(frame))
    return f"hsl({5 if frame.b > frame.a else 212},{85 * strength**0.5:.0f}%,{90 - 24 * strength:.0f}%)"


def _fitting(name: str, width: float) -> str:
    room = int((width - 6) / CHARACTER_WIDTH)
    if len(name) <= room or room < 3:
        return name if len(name) <= room else ""
    # A Rust path ends in the function's own name.
    return f"…{name[1 - room :]}" if "::" in name and not name.endswith(")") else f"{name[: room - 1]}…"


def _text(text: str) -> str:
    return escape(printable(text))
