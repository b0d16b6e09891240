"""`perf stat`: its text, `-x` with a comma, semicolon or tab, and `-j`. Metrics have the names of perf's events."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.embedded_json import JsonObject, json_objects
from warehouse.readers.parsing.fields import optional_name, optional_number, per_second
from warehouse.readers.records import Case, Diagnostic, Metric, Reader, Record

# Only the text names the command.
UNNAMED = "perf stat"

_TEXT_CUE = "Performance counter stats for "
_JSON_CUE = '"counter-value"'
_COMMON_EVENTS = ("task-clock", "cpu-clock", "instructions", "cycles", "duration_time", "page-faults", "cpu_core/")
_CSV_CUES = tuple(mark + event for mark in (*',;\t"', ", ") for event in (*_COMMON_EVENTS, "branch-", "cache-"))
_LINES_TRIED = 200
_LONGEST_ROW = 1000

_HEADER = re.compile(rf"{_TEXT_CUE}(?:(process|thread) id )?'(.*)'(?: \((\d{{1,9}}) runs\))?:")
_LINE_START = re.compile(rf"(?<=\S ) {_TEXT_CUE}")
_UNCOUNTED = r"<not (?:supported|counted)>"
_TEXT_ROW = re.compile(
    rf"\s*(?P<count>{_UNCOUNTED}|\d+(?:[.,'’ ]\d{{2,3}})*(?:[.,]\d{{6}})?)\s+"
    r"(?:(?P<unit>[A-Za-z]+) )?\s*(?P<event>[A-Za-z]\S*)"
    r"\s*(?:[#(].*?)??(?:\(\s*(?P<running>[\d.,]+)%\))?"
)
_LIKE_A_TEXT_ROW = re.compile(r"\s*(?:\d|<not |CPU\d|[SN]\d|\S+-\d+ +\d)(?!.*\) #+$)")
_SECONDS = re.compile(r"\s*(\d+(?:[.,]\d+)?)(?: \+- (\d+(?:[.,]\d+)?))? seconds (time elapsed|user|sys)\b")
# The count, its unit, the event, with -r the variation, then for how long and for what share of the run it was counted.
_CSV_ROW = re.compile(
    rf"(?P<count>{_UNCOUNTED}|\d+(?:[.,]\d+|(?:,\d{{3}})+(?:\.\d+)?)?(?:[eE][-+]?\d+)?)"
    r"(?P<mark>[,;\t])(?P<unit>[A-Za-z]*)(?P=mark)"
    r"(?P<event>\w+/[^/\s]*/\w*|[A-Za-z][^,;\s]*)(?P=mark)(?:[\d.,]+%(?P=mark))?"
    r"\d[\d.,eE+]*?(?P=mark)(?P<running>\d{1,3}(?:[.,]\d+)?)(?:(?P=mark).*)?"
)
# Five cells or more, of which one is spelt like an event.
_LIKE_A_CSV_ROW = re.compile(r"(?=(?:[^,;\t]*[,;\t]){4})(?!# )[^,;\t].*?[,;\t][^,;\t]{0,8}[,;\t][a-z][\w:/-]{3,}[,;\t]")
_PADDED_MARK = re.compile(r" *+([,;\t]) *+")
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:[.,'’ ]\d{2,3})*[.,'’ ]\d{3})([.,]\d\d?|[.,]\d{6})?")
_PARTS = {"interval", "cpu", "core", "die", "socket", "node", "thread", "cgroup"}
_BY_PART = "only totals are read, not counts by interval, CPU, thread or cgroup"
# Newer versions print these in nanoseconds, without a unit.
_CLOCKS = ("task-clock", "cpu-clock")


class _Count(NamedTuple):
    """`value` is None where perf could not count the event. `running` is the percentage of the time that it did."""

    event: str
    unit: str
    value: float | None
    running: float | None = None


@dataclass
class _Measurement:
    """What one `perf stat` printed."""

    name: str
    line: int
    runs: int | None = None
    metrics: dict[str, Metric] = field(default_factory=dict)
    uncounted: list[str] = field(default_factory=list)
    unread: list[int] = field(default_factory=list)

    def add(self, count: _Count) -> None:
        event, unit, value, running = count
        if value is None:
            self.uncounted.append(event)
            return
        divisor = per_second(unit.lower().replace("sec", "s")) or (
            1e9 if not unit and event.startswith(_CLOCKS) else None
        )
        # With more events than counters, perf counts each for a share of the time and scales it up.
        estimator = "scaled" if running and running < 100 else "mean" if self.runs else None
        metric = Metric(event, "s" if divisor else unit, value / (divisor or 1), estimator, n=self.runs)
        self.metrics.setdefault(event, metric)

    def records(self) -> Iterator[Record]:
        if self.uncounted:
            yield Diagnostic(f"{self.name}: perf could not count {', '.join(self.uncounted)}", self.line)
        if self.unread:
            cause = f"{len(self.unread)} of its rows are cut off or in another form, and were skipped"
            yield Diagnostic(f"{self.name}: {cause}; {_BY_PART}", self.unread[0])
        if self.metrics:
            yield Case(self.name, sorted(self.metrics.values(), key=lambda m: m.name != "time"), line=self.line)


def detect(source: Source) -> bool:
    return source.mentions(_TEXT_CUE, _JSON_CUE) or _has_csv(source)


def _has_csv(source: Source) -> bool:
    lines = islice(source.lines_with(_CSV_CUES), _LINES_TRIED)
    return source.mentions(*_CSV_CUES) and any(_CSV_ROW.search(_bare(line)) for line in lines)


def _bare(line: str) -> str:
    """A row without the quotes and spaces that a spreadsheet adds."""
    return _PADDED_MARK.sub(r"\1", line[:_LONGEST_ROW].replace('"', "").strip())


def read(source: Source) -> Iterator[Record]:
    if source.mentions(_TEXT_CUE):
        yield from _text(source)
    if source.mentions(_JSON_CUE):
        objects = list(json_objects(source, ["counter-value"], [_JSON_CUE]))
        yield from (found for found in objects if isinstance(found, Diagnostic))
        rows = (found for found in objects if isinstance(found, JsonObject) and "counter-value" in found.value)
        yield from _unnamed((row.line, _from_json(row.value)) for row in rows)
    if _has_csv(source) or (source.named_format and not source.mentions(_TEXT_CUE, _JSON_CUE)):
        yield from _unnamed(_csv(source))


def _printed(row: re.Match[str]) -> _Count:
    """Marks follow the locale. perf never prints three decimals, so a mark before three digits groups thousands."""
    digits, unit = row["count"], row["unit"] or ""
    # Milliseconds always have decimals, unless a spreadsheet has changed their number.
    if (grouped := _GROUPED.fullmatch(digits)) and (grouped[2] or unit.lower() != "msec"):
        digits = re.sub(r"\D", "", grouped[1]) + (grouped[2] or "")
    # A clock without a unit is in milliseconds with six decimals in old versions, and in whole nanoseconds in new ones.
    if not unit and row["event"].startswith(_CLOCKS) and re.search(r"[.,]\d{6}$", digits):
        unit = "msec"
    value, running = (optional_number(text.replace(",", ".")) for text in (digits, row["running"] or ""))
    return _Count(row["event"], unit, value, running)


def _text(source: Source) -> Iterator[Record]:
    measurements: list[_Measurement] = []
    for place, line in source.unprefixed_lines([_TEXT_CUE], _LINE_START):
        if _TEXT_CUE in line:
            header = _HEADER.search(line)
            # A process id differs in every run.
            command = (header[1] or header[2].strip()) if header else None
            measurements.append(
                _Measurement(command or UNNAMED, place, int(header[3]) if header and header[3] else None)
            )
        elif measurements:
            _take(measurements[-1], place, line.rstrip())
    for measurement in measurements:
        if "time" in measurement.metrics:
            yield from measurement.records()
        else:
            cause = "it is cut off before `seconds time elapsed`; skipped"
            yield Diagnostic(f"{measurement.name}: {cause}", measurement.line)


def _take(measurement: _Measurement, place: int, line: str) -> None:
    if seconds := _SECONDS.match(line):
        metric = {"user": "user_time", "sys": "system_time"}.get(seconds[3], "time")
        measurement.add(_Count(metric, "s", float(seconds[1].replace(",", "."))))
        if seconds[2] and measurement.runs:
            # perf prints the standard error of the mean.
            deviation = float(seconds[2].replace(",", ".")) * math.sqrt(measurement.runs)
            measurement.metrics[metric] = replace(measurement.metrics[metric], stddev=deviation)
    elif "time" not in measurement.metrics:
        if row := _TEXT_ROW.fullmatch(line):
            measurement.add(_printed(row))
        elif _LIKE_A_TEXT_ROW.match(line):
            measurement.unread.append(place)


def _unnamed(rows: Iterable[tuple[int, _Count | None]]) -> Iterator[Record]:
    """A file that was appended to holds several measurements. The next starts where the first event comes again."""
    measurements: list[_Measurement] = []
    first_event = None
    for place, count in rows:
        if not measurements or (count and count.event == first_event):
            measurements.append(_Measurement(UNNAMED, place))
        if count:
            first_event = first_event or count.event
            measurements[-1].add(count)
        else:
            measurements[-1].unread.append(place)
    for measurement in measurements:
        yield from measurement.records()


def _csv(source: Source) -> Iterator[tuple[int, _Count | None]]:
    for place, line in source.lines(_CSV_CUES):
        line = _bare(line)
        if row := _CSV_ROW.fullmatch(line):
            yield place, _printed(row)
        elif _LIKE_A_CSV_ROW.match(line) or _CSV_ROW.search(line):
            yield place, None


def _from_json(row: Mapping[str, Any]) -> _Count | None:
    event, text = optional_name(row.get("event")), str(row["counter-value"])
    value = optional_number(text.replace(",", "."))
    if not event or row.keys() & _PARTS or (value is None and not text.startswith("<")):
        return None
    return _Count(event, optional_name(row.get("unit")) or "", value, optional_number(row.get("pcnt-running")))


READER = Reader("perf-stat", detect, read, cues=(_TEXT_CUE, _JSON_CUE, *_CSV_CUES))
