"""Streams the events of a Chrome trace. Profilers write that JSON by hand, so an event may need mending."""

import json
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain, pairwise
from typing import Any, TypeVar

import msgspec

from warehouse.decoding import storable
from warehouse.readers.input import limits
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.fields import mapping
from warehouse.readers.records import Diagnostic

Event = TypeVar("Event")

# The events of a block this small stay in the processor's cache while they are worked on.
BLOCK_BYTES = 64 << 10
# An event counts as broken once another starts this far behind its start. Until then the next block may complete it.
_TAIL = 1 << 16
_USUAL_EVENT = 1 << 11

_EVENTS_BEGIN = re.compile(r'"traceEvents"\s*:\s*\[|\n\[(?=\s*\{\s*"cat")')
_BARE_LIST = re.compile(r"[\s`a-z]*\[(?=\s*\{)")
_BETWEEN = re.compile(r'(?<=\})\s*,\s*(?=\{\s*")')
_LAST_EVENT = re.compile(r"\}(?=[\s,]*\]\s*(?:[,}]|\Z))")
_NEXT = re.compile(r"[^\s,]")
_NAME = re.compile(r'("name"\s*:\s*)"?(.*?)"?(?=\s*,\s*"(?:ph|pid|tid|ts|dur|cat|id|args)"\s*:)', re.DOTALL)
_BARE_NOT_AVAILABLE = re.compile(r"(?<=[:,\[])\s*(?:N/A|-?inf|-?nan)(?=\s*[,}\]])")
_BACKSLASH = re.compile(r'\\(["\\]|u[0-9a-fA-F]{4})?')

# Times have up to 19 digits, which a float would round.
_STRICT = json.JSONDecoder(parse_float=str, parse_constant=str)
_LENIENT = json.JSONDecoder(parse_float=str, parse_constant=str, strict=False)
_UNREADABLE = (ValueError, RecursionError, msgspec.DecodeError)


def trace_events(source: Source, event_type: type[Event]) -> Iterator[list[Event] | Diagnostic]:
    """Lists of events, and a diagnostic for each one that was mended or lost.

    `event_type` is a dict or a msgspec struct that fits any object whose `args` is an object. Fractions come as text.
    """
    decode = msgspec.json.Decoder(list[event_type], float_hook=str).decode  # type: ignore[valid-type]
    blocks = source.text_blocks(BLOCK_BYTES)
    text, line = next(blocks, ""), 1
    begin = _BARE_LIST.match(text)
    while not (begin := begin or _EVENTS_BEGIN.search(text)):
        if (block := next(blocks, None)) is None:
            return
        line += text.count("\n", 0, -100)
        text = text[-100:] + block
    line += text.count("\n", 0, begin.end())
    text = text[begin.end() :]

    left_over = 0
    for block in chain(blocks, [None]):
        text += block or ""
        # Or a very long event would be decoded again after every block.
        if block and len(text) < min(2 * left_over, limits.LINE_BYTES):
            continue
        left_over = 0
        if block and (border := _last_border(text)):
            # Nearly always, all events up to there are valid, and one call reads them.
            with suppress(*_UNREADABLE):
                yield decode(f"[{text[: border.start()]}]")
                line, text = line + text.count("\n", 0, border.end()), text[border.end() :]
                continue
        events: list[Any] = []
        unread = yield from _one_by_one(text, line, events.append, is_last=block is None)
        yield decode(_well_formed(events))
        if unread is None:
            return
        line, text = line + text.count("\n", 0, unread), text[unread:]
        left_over = len(text)
        if len(text) > limits.LINE_BYTES:
            yield Diagnostic(f"an event is longer than {limits.readable(limits.LINE_BYTES)}; read no further", line)
            return
    yield Diagnostic("the trace is cut off; ops whose callees are lost have too much self time", line)


def nanoseconds(microseconds: Any) -> int | None:
    """An event's `ts` or `dur`, which may be quoted. None if it is no time."""
    try:
        exact = Decimal(str(microseconds))
        return round(exact * 1000) if abs(exact) < 4 * 10**15 else None
    except (ArithmeticError, ValueError):
        return None


def thread_number(tid: object) -> int | None:
    """Old traces write "stream 7", and some a word."""
    number = str(tid).removeprefix("stream ")
    return int(number) if number.isdecimal() and len(number) < 19 else None


def untimed(name: object) -> Diagnostic:
    return Diagnostic(f"the event {str(name)[:100]!r} lacks a name, a start or a duration; skipped")


def _last_border(text: str) -> re.Match[str] | None:
    for reach in (_USUAL_EVENT, _TAIL):
        if borders := list(_BETWEEN.finditer(text, max(len(text) - reach, 0))):
            return borders[-1]
    return None


def _well_formed(events: list[Any]) -> str:
    """The JSON of those that are objects, without what Python's decoder takes and msgspec does not."""
    objects = [event | {"args": mapping(event.get("args"))} for event in events if isinstance(event, dict)]
    return storable(json.dumps(objects, ensure_ascii=False))


def _one_by_one(
    text: str, line: int, keep: Callable[[Any], None], *, is_last: bool
) -> Generator[Diagnostic, None, int | None]:
    """For text that has a broken event. Returns where the unread text starts, or None if the list of events ended."""
    start = end = 0
    while found := _NEXT.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        if found[0] == "]":
            return None
        beyond = _next_event(text, start + _TAIL)
        try:
            # Only a slice is decoded, since an error costs as much as the text before it.
            event, length = _STRICT.raw_decode(text[start:beyond])
            end = start + length
        except _UNREADABLE:
            if not beyond and not is_last:
                return start
            end = _next_event(text, start) or _end_of_last(text, start)
            yield _mend(text[start:end], line, keep)
        else:
            keep(event)
    return len(text)


def _next_event(text: str, start: int) -> int | None:
    """The first border after `start` that an event follows. Objects within an event have borders too, but no phase."""
    for border, after in pairwise(chain(_BETWEEN.finditer(text, start), [None])):
        if border and text.find('"ph"', border.end(), after.start() if after else None) >= 0:
            return border.start()
    return None


def _end_of_last(text: str, start: int) -> int:
    end = border.start() if (border := _BETWEEN.search(text, start)) else len(text)
    return last.end() if (last := _LAST_EVENT.search(text, start, end)) else end


def _mend(piece: str, line: int, keep: Callable[[Any], None]) -> Diagnostic:
    piece = _BARE_NOT_AVAILABLE.sub("null", piece.rstrip(" \t\r\n,"))
    name = _NAME.search(piece[:_TAIL])
    parts = [piece[: name.end(1)], piece[name.end() :]] if name else [piece]
    escaped = (_BACKSLASH.sub(lambda found: found[0] if found[1] else r"\\", part) for part in parts)
    try:
        keep(_LENIENT.decode((_quoted(name[2]) if name else "").join(escaped)))
    except _UNREADABLE:
        return Diagnostic("this event is not valid JSON; skipped", line)
    return Diagnostic("this event is not valid JSON; it was mended and read", line)


def _quoted(name: str) -> str:
    """A name that is valid as it stands keeps its escapes. In any other, every character means itself."""
    try:
        _STRICT.decode(f'"{name}"')
    except ValueError:
        return json.dumps(name)
    return f'"{name}"'
