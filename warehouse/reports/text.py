"""Values as people read them, and users' text kept as text."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from warehouse.decoding import without_escapes

WARNINGS_SHOWN = 10
# Control characters, and the marks that reorder text on screen.
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_MARKDOWN = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
_TIME_UNITS = ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"), (1e-12, "ps"))


def printable(text: str, *, keep_newlines: bool = False) -> str:
    """Spells out whatever could steer a terminal."""
    if keep_newlines:
        return "\n".join(printable(line) for line in text.split("\n"))
    return _INVISIBLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def readable(output: bytes) -> str:
    """A command's output without colour, overwritten progress text or anything that steers a terminal."""
    lines = without_escapes(output.decode(errors="replace")).removesuffix("\n").split("\n")
    return "\n".join(printable(line.rstrip("\r").rpartition("\r")[2].expandtabs()) for line in lines)


def markdown_text(text: str) -> str:
    """Text that markdown shows as it is, also inside a table cell."""
    escaped = _MARKDOWN.sub(r"\\\g<0>", printable(text))
    return re.sub(r"&(?=#?\w+;)", "&amp;", escaped).replace("<", "&lt;")


def cell_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return f"{value:.2f}".removesuffix(".00") if 1e4 <= abs(value) < 1e15 else f"{value:.6g}"
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%d %H:%M:%S")
    if isinstance(value, dict):
        return ", ".join(f"{key}={cell_text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return "[" + ", ".join(cell_text(item) for item in value) + "]"
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def quantity(value: float | None, unit: str) -> str:
    """Four significant digits, and times in a unit that fits."""
    if value is None:
        return ""
    if unit == "s" and value:
        rounded = abs(float(f"{value:.4g}"))
        scale, unit = next((step for step in _TIME_UNITS if rounded >= step[0]), _TIME_UNITS[-1])
        value /= scale
    number = f"{value:,.0f}" if abs(value) >= 999.95 else f"{value:#.4g}"
    return f"{number} {unit}".rstrip()


def percent(value: float | None) -> str:
    if value is None:
        return "from zero"
    return f"{value:+z.{2 if abs(value) < 1 else 1 if abs(value) < 1000 else 0}f}%"


def ratio(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.2f}" if value >= 0.1 else f"{value:#.2g}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def first_few(names: Sequence[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def short_commit(commit: str) -> str:
    """Shortens a hash, and nothing else: the names of releases, and build numbers, often differ at their ends."""
    return commit[:10] if re.fullmatch("(?![0-9]{,15}$)[0-9a-f]+", commit) else commit


def first_warnings(warnings: Sequence[str]) -> list[str]:
    more = len(warnings) - WARNINGS_SHOWN
    return [*warnings[:WARNINGS_SHOWN], *([f'{more} more: benchhouse sql "FROM diagnostics"'] if more > 0 else [])]
