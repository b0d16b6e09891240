"""What `perf script` prints: a line a sample, and under it the call stack, innermost first."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.call_stacks import UNKNOWN, Stacks, function_name, program_name
from warehouse.readers.records import Diagnostic, Facts, Reader, Record

_CUES = ("-clock:", "cycles:", "cycles/", "instructions:", "instructions/", "-misses:", "([kernel.kallsyms])")
_LINES_TO_DETECT = 1000
_SAMPLE = re.compile(
    r"\s*(?P<process>[^\s#].{0,40}?)\s+-?\d+(?:/-?\d+)?\s+(?:\[\d+\]\s+)?(?:\d+\.\d+:\s+)?(?:(?P<period>\d{1,18})\s+)?"
    r"(?P<event>[a-zA-Z][\w./=,:-]*):(?:\s+(?P<frame>.*))?"
)
_FRAME = re.compile(r"\s*[0-9a-f]{1,16} (?P<symbol>.*?)(?: \((?P<file>[/\[].*|inlined)\))?\s*")
_CLOCK = re.compile(r"(?:cpu|task)-clock")
# Chips with two kinds of core report one event as cpu_core/cycles/ and cpu_atom/cycles/.
_EVENT_NAME = re.compile(r"(?:\w+/)?([\w.-]+)")


def detect(source: Source) -> bool:
    candidates = islice(source.lines_with(_CUES), _LINES_TO_DETECT)
    return any(
        (sample := _SAMPLE.fullmatch(line)) and any(cue in f"{sample['event']}:" for cue in _CUES) and ": " in line
        for line in candidates
    )


def read(source: Source) -> Iterator[Record]:
    stacks, events = Stacks(), Counter[str]()
    for (number, last_line), sample, frames in _samples(source):
        event = _EVENT_NAME.findall(sample["event"])[0]
        events[event] += 1
        if number == source.unfinished_line and not last_line.endswith(")"):
            yield Diagnostic("the last sample is cut off; skipped", number)
        elif event == next(iter(events)):
            named = [program_name(sample["process"]), *reversed(frames or [UNKNOWN])]
            stacks.add(named, period=int(sample["period"] or 0))
    if events:
        first, *others = events
        yield Facts(tags={"sampled_event": first})
        yield from stacks.frames(is_timed=bool(_CLOCK.match(first)))
        for event in others:
            yield Diagnostic(f"{events[event]} samples of {event} are left out: only those of {first} are read")


def _samples(source: Source) -> Iterator[tuple[tuple[int, str], re.Match[str], list[str]]]:
    """Each sample with its last line and the number of that, and its frames."""
    frames: list[str] = []
    sample, last = None, (0, "")
    for number, line in source.lines():
        # Frames are indented by a tab. So may be a process that is named like a number.
        header = None if line.startswith("\t") else _SAMPLE.fullmatch(line)
        if sample and (header or not line.strip()):
            yield last, sample, frames
            sample = None
        if header:
            sample, frames, line = header, [], header["frame"] or ""
        if sample:
            last = number, line
            frames += filter(None, [_frame(line)])
    if sample:
        yield last, sample, frames


@lru_cache(maxsize=100_000)
def _frame(line: str) -> str | None:
    if not (found := _FRAME.fullmatch(line)):
        return None
    if found["symbol"] == UNKNOWN and (found["file"] or "").startswith("/"):
        return f"[{program_name(PurePosixPath(found['file']).name)}]"
    return function_name(found["symbol"])


READER = Reader("perf-script", detect, read, backend="perf", cues=_CUES)
