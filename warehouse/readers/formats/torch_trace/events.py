"""Streams the events of a Chrome trace. PyTorch writes that JSON by hand, so an event may need mending."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from warehouse.readers.input import limits
from warehouse.readers.input.source import Source
from warehouse.readers.records import Diagnostic

BLOCK_BYTES = 1 << 20
# The text between two events can also occur inside one, but hardly more often than this.
_MOST_PIECES_AN_EVENT = 16
_SPLITTABLE_TAIL = 1 << 16

_EVENTS_BEGIN = re.compile(r'"traceEvents"\s*:\s*\[|\A[\s`a-z]*\[(?=\s*\{)')
_BETWEEN = re.compile(r'(?<=\})\s*,\s*(?=\{\s*")')
_LAST_EVENT = re.compile(r"\}(?=[\s,]*\]\s*(?:[,}]|\Z))")
_END = re.compile(r"[\s,]*\]")
_NAME = re.compile(r'("name"\s*:\s*)"?(.*?)"?(?=\s*,\s*"(?:ph|pid|tid|ts|dur|cat|id|args)"\s*:)', re.DOTALL)
_BARE_NOT_AVAILABLE = re.compile(r"(?<=[:,\[])\s*(?:N/A|-?inf|-?nan)(?=\s*[,}\]])")
_BACKSLASH = re.compile(r'\\(["\\]|u[0-9a-fA-F]{4})?')

# Times have up to 19 digits, which a float would round.
_STRICT = json.JSONDecoder(parse_float=Decimal)
_LENIENT = json.JSONDecoder(parse_float=Decimal, strict=False)
_UNREADABLE = (ValueError, RecursionError, ArithmeticError)


def trace_events(source: Source) -> Iterator[list[Any] | Diagnostic]:
    """Lists of events, and a diagnostic for each one that was mended or lost."""
    blocks = source.text_blocks(BLOCK_BYTES)
    text, line = "", 1
    while not (begin := _EVENTS_BEGIN.search(text)):
        if (block := next(blocks, None)) is None:
            return
        line += text.count("\n", 0, -100)
        text = text[-100:] + block
    line += text.count("\n", 0, begin.end())
    text = text[begin.end() :]

    for block in blocks:
        text += block
        if cut := _last_border(text):
            whole, text = text[: cut.start()], text[cut.start() :].replace(",", " ", 1)
            try:
                yield _STRICT.decode(f"[{whole}]")
            except _UNREADABLE:
                pieces = _Pieces(whole, line)
                yield from pieces.read(is_last=False)
                if pieces.has_ended:
                    return
                text = f"{pieces.unread},{text}" if pieces.unread else text
                whole = whole[: len(whole) - len(pieces.unread)]
            line += whole.count("\n")
        if len(text) > limits.LINE_BYTES:
            yield Diagnostic(f"an event is longer than {limits.readable(limits.LINE_BYTES)}; read no further", line)
            return
    pieces = _Pieces(text, line)
    yield from pieces.read(is_last=True)
    if not pieces.has_ended:
        yield Diagnostic("the trace is cut off; ops whose callees are lost have too much self time", pieces.line)


def _last_border(text: str) -> re.Match[str] | None:
    for start in (max(len(text) - _SPLITTABLE_TAIL, 0), 0):
        if borders := list(_BETWEEN.finditer(text, start)):
            return borders[-1]
    return None


class _Pieces:
    """Reads events one at a time, from text that has a broken one or the end of their list."""

    def __init__(self, text: str, line: int) -> None:
        self.line = line
        self.has_ended = False
        self.unread = ""
        self._text = text

    def read(self, *, is_last: bool) -> Iterator[list[Any] | Diagnostic]:
        """Unless the text `is_last`, an event that may go on in the next block is left `unread`."""
        text, events = self._text, []
        borders = list(_BETWEEN.finditer(text))
        starts = [len(text) - len(text.lstrip()), *(border.end() for border in borders)]
        ends = [*(border.start() for border in borders), len(text)]
        index = counted = 0
        while index < len(starts) and not self.has_ended:
            start = starts[index]
            self.line += text.count("\n", counted, start)
            counted = start
            if _END.match(text, start):
                self.has_ended = True
            elif found := self._whole_event(start, ends[index : index + _MOST_PIECES_AN_EVENT]):
                events.append(found[0])
                index += found[1]
            elif not is_last and index + _MOST_PIECES_AN_EVENT > len(starts):
                self.unread = text[start:]
                break
            else:
                if piece := text[start : ends[index]].strip():
                    yield from self._mended(piece)
                index += 1
        yield events

    def _whole_event(self, start: int, ends: list[int]) -> tuple[Any, int] | None:
        """The event at `start`, and how many pieces it has."""
        for count, end in enumerate(ends, 1):
            piece = self._text[start:end]
            try:
                event, length = _STRICT.raw_decode(piece)
            except json.JSONDecodeError as error:
                if error.pos < len(piece) and not error.msg.startswith("Unterminated"):
                    return None
            except _UNREADABLE:
                return None
            else:
                self.has_ended = bool(_END.match(piece, length))
                return (event, count) if self.has_ended or not piece[length:].strip(" \t\r\n,") else None
        return None

    def _mended(self, piece: str) -> Iterator[list[Any] | Diagnostic]:
        if last := _LAST_EVENT.search(piece):
            piece, self.has_ended = piece[: last.end()], True
        piece = _BARE_NOT_AVAILABLE.sub("null", piece.rstrip(" \t\r\n,"))
        name = _NAME.search(piece[:_SPLITTABLE_TAIL])
        parts = [piece[: name.end(1)], piece[name.end() :]] if name else [piece]
        escaped = (_BACKSLASH.sub(lambda found: found[0] if found[1] else r"\\", part) for part in parts)
        try:
            event = _LENIENT.decode((_quoted(name[2]) if name else "").join(escaped))
        except _UNREADABLE:
            yield Diagnostic("this event is not valid JSON; skipped", self.line)
        else:
            yield [event]
            yield Diagnostic("this event is not valid JSON; it was mended and read", self.line)


def _quoted(name: str) -> str:
    """A name that is valid as it stands keeps its escapes. In any other, every character means itself."""
    try:
        _STRICT.decode(f'"{name}"')
    except ValueError:
        return json.dumps(name)
    return f'"{name}"'
