"""Finds JSON objects in any text: whole documents, JSON lines, arrays that never close, logs around and within."""

import json
import re
from bisect import bisect_right
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from warehouse.errors import InputError
from warehouse.readers.input import limits
from warehouse.readers.input.source import Source
from warehouse.readers.records import Diagnostic

_START = re.compile(r'\{(?=\s*(?:"|(?:[^\n"{}]*\n\s*){1,20}"))')
_KEY_BEFORE = re.compile(r'"(\w+)"\s*:\s*$')
_C_NON_FINITE = re.compile(r"-?(?:nan(?:\(\w*\))?|inf)(?=\s*[,\]}])")
_LOG_START = re.compile(r'[^\s"\d\]{},:-]')
_FIRST_WINDOW = 4096
_MOST_REPAIRS = 200
_NEARBY_LINES = 12


@dataclass(frozen=True)
class JsonObject:
    """A complete object in a text. `key` is what it was the value of, if the object around it is broken."""

    value: dict[str, Any]
    line: int
    key: str | None = None


def json_objects(
    source: Source, signs: Collection[str], near: Collection[str] = ()
) -> Iterator[JsonObject | Diagnostic]:
    """The outermost objects that are complete, so those inside an array or inside a broken object too.

    `signs` are keys of the format: where one stands outside any complete object, a diagnostic says so.
    `near` is as for `Source.lines`, and suits formats whose objects are small.
    """
    text, numbers, starts = _numbered_text(source, near)
    sign = re.compile("|".join(rf'"{re.escape(key)}"\s*:' for key in signs))

    def line_at(position: int) -> int:
        return numbers[bisect_right(starts, position) - 1]

    def damage(start: int, end: int) -> Iterator[Diagnostic]:
        if found := sign.search(text, start, end):
            message = "the JSON here is cut off or damaged; only its complete objects were read"
            yield Diagnostic(message, line_at(found.start()))

    unread = position = 0
    while opening := _START.search(text, position):
        start = opening.start()
        yield from damage(unread, start)
        try:
            value, length = _decode(text, start)
        except RecursionError:
            raise InputError(
                f"JSON is nested more than {limits.JSON_DEPTH} deep, which is the limit",
                source=source.name,
                line=line_at(start),
                remedy="Check that this is benchmark output.",
            ) from None
        except ValueError:
            unread, position = start, start + 1
            continue
        key = _KEY_BEFORE.search(text[max(unread, start - 80) : start])
        yield JsonObject(value, line_at(start), key[1] if key else None)
        unread = position = start + length
    yield from damage(unread, len(text))


def entries_of(found: JsonObject, key: str, signs: Collection[str]) -> list[Any]:
    """The list under `key` if an entry has one of the signs; the object itself if it is such an entry."""
    entries = found.value.get(key)
    candidates = entries if isinstance(entries, list) else [found.value]
    fits = any(isinstance(entry, dict) and not entry.keys().isdisjoint(signs) for entry in candidates)
    return candidates if fits else []


def matches_near(source: Source, cue: str, shape: re.Pattern[str]) -> bool:
    """Whether the text around the first `cue` has this shape. It tells JSON formats apart without a parse."""
    above: deque[str] = deque(maxlen=_NEARBY_LINES)
    lines = (line for _, line in source.lines([cue]) if line.strip())
    for line in lines:
        if cue in line:
            text = "\n".join([*above, line, *islice(lines, _NEARBY_LINES)])
            place = text.index(cue)
            return bool(shape.search(text, max(0, place - _FIRST_WINDOW), place + _FIRST_WINDOW))
        above.append(line)
    return False


def _numbered_text(source: Source, near: Collection[str]) -> tuple[str, list[int], list[int]]:
    lines, numbers, starts, size = [], [], [], 0
    for number, line in source.lines(near):
        lines.append(line)
        numbers.append(number)
        starts.append(size)
        if (size := size + len(line) + 1) > limits.TEXT_BYTES:
            raise source.too_large()
    return "\n".join([*lines, ""]), numbers, starts


def _without_contradictions(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key given twice with different values has none."""
    merged = dict(pairs)
    if len(merged) < len(pairs):
        merged |= {key: None for key, value in pairs if merged[key] != value}
    return merged


_DECODER = json.JSONDecoder(object_pairs_hook=_without_contradictions)


def _decode(text: str, start: int) -> tuple[dict[str, Any], int]:
    """The object and its length. Works on a growing window, since an error costs as much as the text before it."""
    end = start + _FIRST_WINDOW
    window = text[start:end]
    repairs = 0
    while True:
        try:
            value, length = _DECODER.raw_decode(window)
        except json.JSONDecodeError as error:
            if window.find("\n", error.pos) < 0 and end < len(text) and _may_go_on(window, error):
                window += text[end : start + 8 * (end - start)]
                end = start + 8 * (end - start)
            elif (repairs := repairs + 1) <= _MOST_REPAIRS and (mended := _repaired(window, error)):
                window = mended
            else:
                raise
        else:
            _check_depth(value)
            return value, min(end, len(text)) - start - (len(window) - length)


def _may_go_on(window: str, error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated string") or len(window) - error.pos < _FIRST_WINDOW // 2


def _repaired(window: str, error: json.JSONDecodeError) -> str | None:
    """Mends a Windows path, C's `nan`, a trailing comma, and a line of stderr in the middle.

    None of these can change a number. Libraries that repair JSON also complete a cut number and invent keys.
    """
    before, rest = window[: error.pos], window[error.pos :]
    if error.msg.startswith("Invalid \\escape"):
        return f"{before}\\{rest}"
    if error.msg.startswith(("Invalid", "Unterminated")):
        return None
    if word := _C_NON_FINITE.match(rest):
        return f"{before}NaN{rest[word.end() :]}"
    # Python versions differ in whether they point at a trailing comma or after it.
    if rest.startswith(",") and error.msg.startswith("Illegal trailing comma"):
        return before + rest[1:]
    if rest.startswith(("}", "]")) and before.rstrip().endswith(","):
        return before.rstrip()[:-1] + rest
    noise, line_end, following = rest.partition("\n")
    is_log_text = line_end and _LOG_START.match(noise) and '":' not in noise and not noise.rstrip().endswith(",")
    if is_log_text and not before.rstrip().endswith(":") and not before[-1:].isdigit():
        return before + line_end + following
    return None


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(limits.JSON_DEPTH):
        children = (child for item in level for child in (item.values() if isinstance(item, dict) else item))
        if not (level := [child for child in children if isinstance(child, dict | list)]):
            return
    raise RecursionError
