"""Folded stacks, as py-spy, inferno and stackcollapse write them: `outer;inner COUNT` on each line."""

import re
from collections.abc import Iterator
from itertools import islice

from warehouse.errors import InputError
from warehouse.readers.input.cleaning import without_margin
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.call_stacks import Stacks, function_name, program_name
from warehouse.readers.records import Diagnostic, Reader, Record

_LINES_TO_DETECT = 20
_LINE = re.compile(r"(.*?)[ \t]+(\d{1,15})\s*")
# py-spy's frames for a process and a thread hold an id, and a command line that may hold a secret.
_PY_SPY_PROCESSES = re.compile(r'^(?:process \d+:".*?"(?:;|$))+')
_PY_SPY_THREAD = re.compile(r"(?<![^;])thread \(\w+\)")


def _first_lines(source: Source) -> list[str]:
    *whole, last = source.head.replace("\r", "\n").split("\n")
    lines = (without_margin(line).strip() for line in whole or [last])
    return list(islice((line for line in lines if line and not line.startswith(("#", "```"))), _LINES_TO_DETECT))


def detect(source: Source) -> bool:
    """Nothing marks the format, so most of the first lines must be stacks. A table's header would end in no count."""
    lines = _first_lines(source)
    counted = [line for line in lines if line.split()[-1].isdecimal()]
    nested = [line for line in lines if re.search(r"\S;\S", line)]
    return 2 * len(counted) > len(lines) and bool(nested) and nested[0] in counted


def read(source: Source) -> Iterator[Record]:
    if (lines := _first_lines(source)) and all(re.search(r"\s\d+\s+\d+\s*$", line) for line in lines):
        raise InputError(
            "each stack has two counts, so this is a difference of two profiles",
            source=source.name,
            remedy="Pass the two profiles: benchhouse profile A --compare B",
        )
    stacks, unread = Stacks(), []
    for number, line in source.lines():
        if found := _LINE.fullmatch(line):
            if samples := int(found[2]):
                stacks.add(_frames(found[1]), samples)
        elif ";" in line and not line.startswith("#"):
            unread.append(number)
    if unread:
        yield Diagnostic(f"{len(unread)} of the stacks, from this one on, end in no whole count; skipped", unread[0])
    yield from stacks.frames()


def _frames(stack: str) -> list[str]:
    stack = _PY_SPY_THREAD.sub("thread", _PY_SPY_PROCESSES.sub("python;", stack.strip())).rstrip(";")
    first, *inner = map(function_name, stack.split(";"))
    return [program_name(first), *inner]


READER = Reader("folded-stacks", detect, read, backend="stacks")
