"""Valgrind's counts from Gungraun, which was called Iai-Callgrind, and from Iai: console text and JSON."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.embedded_json import JsonObject, json_objects
from warehouse.readers.parsing.fields import Malformed, mapping, name, number, optional_name, or_diagnostic, sequence
from warehouse.readers.records import Case, Diagnostic, Metric, Reader, Record

_JSON_CUE = '"benchmark_exe"'
_CONSOLE_CUES = (" Instructions: ", " Estimated Cycles: ", "(*********)", "(No change)", " Total bytes:  ")

# The path, then the id. What follows the id's colon spells the arguments, and may be cut short or take several lines.
_TITLE = re.compile(r"(\w+(?:::\w+)+)(?: (\w+)(?::.*)?| .*)?")
_IAI_TITLE = re.compile(r"\w+")
# Rows start with a bar where `show_grid` is on. The new count comes before the old one.
_ROW = re.compile(r"[ |] +(?!Baselines|Command|Details)([A-Z][\w +-]{0,40}): +(\S+?)(\|.*| \(.*|)")
# Iai and the first versions of Iai-Callgrind print no old count, so only the label tells a row from other text.
_IAI_LABELS = {
    *("Instructions", "Estimated Cycles", "Total read+write", "L1 Data Hits"),
    *(f"{level} {what}" for level in ("L1", "L2", "RAM") for what in ("Accesses", "Hits")),
}
_TOOL = re.compile(r"[ |]+=+ ([A-Z]+) =+")
_PART = re.compile(r"[ |-]+## (Total)?")
_FAILURE = re.compile(r"(?:gungraun|iai_callgrind)_runner.*: Error|thread '.*panicked at ")
_LINE_START = re.compile(r"(?<=\S )  Instructions: +\d")

_SPELT_OUT = (
    *("l1_hits", "ll_hits", "ram_hits", "total_read_write", "estimated_cycles"),
    *("l1_accesses", "l2_accesses", "ram_accesses", "suppressed_errors", "suppressed_contexts"),
    *(f"{cache}_miss_rate" for cache in ("i1", "d1", "lli", "lld", "ll")),
    *(f"{cache}_hit_rate" for cache in ("l1", "ll", "ram")),
    *(f"{when}_{what}" for when in ("total", "at_t_gmax", "at_t_end", "maximum") for what in ("bytes", "blocks")),
    *("reads_bytes", "writes_bytes", "total_lifetimes", "total_units", "total_events"),
)
# By the letters and digits of a console label or a JSON key. Older versions call the last-level cache L2.
_NAMES = {name.replace("_", ""): name for name in _SPELT_OUT} | {
    "ir": "instructions",
    "totalrw": "total_read_write",
    "l2hits": "ll_hits",
}


@dataclass
class _Benchmark:
    name: str
    line: int
    metrics: list[Metric] = field(default_factory=list)
    tool: str = "callgrind"
    # Whether the rows are those of one thread or process, which a total follows.
    is_in_part: bool = False


def detect(source: Source) -> bool:
    rows = (_ROW.search(line.rstrip()) for line in source.lines_with(_CONSOLE_CUES))
    return source.mentions(_JSON_CUE) or any(row and _is_count(row) for row in rows)


def read(source: Source) -> Iterator[Record]:
    for found in json_objects(source, ["benchmark_exe"]) if source.mentions(_JSON_CUE) else ():
        if not isinstance(found, JsonObject):
            yield found
        elif "benchmark_exe" in found.value:
            what = optional_name(found.value.get("module_path")) or "a benchmark"
            yield from or_diagnostic(partial(_summary, found.value, found.line), what, found.line)
    if source.mentions(*_CONSOLE_CUES):
        yield from _console(source)


def _is_count(row: re.Match[str]) -> bool:
    return row[3].startswith("|") or (row[1] in _IAI_LABELS and row[2].isdecimal() and ":   " in row[0])


def _console(source: Source) -> Iterator[Record]:
    current: _Benchmark | None = None
    above = ""
    for place, line in source.unprefixed_lines(_CONSOLE_CUES, _LINE_START):
        line = line.rstrip()
        if (row := _ROW.fullmatch(line)) and _is_count(row):
            if _IAI_TITLE.fullmatch(above) and (not current or current.metrics) and not row[3].startswith("|"):
                yield from _finished(current)
                current = _Benchmark(above, place)
            if not current:
                yield Diagnostic("this count has no benchmark name above it; skipped", place)
            elif place == source.unfinished_line and not row[3]:
                yield Diagnostic(f"{current.name}: the last line may be cut off; skipped", place)
            elif row[2] != "N/A" and not current.is_in_part:
                yield from _add(current, row, place)
        elif title := _TITLE.fullmatch(line):
            yield from _finished(current)
            current = _Benchmark(" ".join(filter(None, title.groups())), place)
        elif current and (tool := _TOOL.match(line)):
            current.tool, current.is_in_part = tool[1].lower(), False
        elif current and (part := _PART.match(line)):
            current.is_in_part = not part[1]
        elif current and not current.metrics and _FAILURE.search(line):
            yield Diagnostic(f"{current.name}: it failed", place, failed_benchmark=current.name)
            current = None
        elif row and row[1] in _IAI_LABELS:
            yield Diagnostic("this count is cut off or damaged; skipped", place)
        above = line or above
    yield from _finished(current)


def _add(benchmark: _Benchmark, row: re.Match[str], line: int) -> Iterator[Diagnostic]:
    try:
        benchmark.metrics.append(_metric(benchmark.tool, row[1], row[2]))
    except Malformed as fault:
        yield Diagnostic(f"{benchmark.name}: {fault}; skipped", line)


def _finished(benchmark: _Benchmark | None) -> Iterator[Record]:
    if benchmark and benchmark.is_in_part:
        yield Diagnostic(f"{benchmark.name}: the log is cut off before its total", benchmark.line)
    if benchmark and benchmark.metrics:
        yield _case(benchmark.name, benchmark.metrics, benchmark.line)


def _summary(summary: Mapping[str, Any], line: int) -> Iterator[Case]:
    totals = {}
    # Before version 4 of the JSON, Callgrind has a key of its own.
    if callgrind := mapping(mapping(summary.get("callgrind_summary")).get("callgrind_run")):
        totals["callgrind"] = mapping(callgrind.get("total")).get("summary")
    for profile in map(mapping, sequence(summary.get("profiles") or summary.get("tool_summaries"))):
        total = mapping(mapping(profile.get("summaries")).get("total"))
        totals[str(profile.get("tool")).lower()] = next(iter(mapping(total.get("summary", total)).values()), None)
    metrics = [
        _metric(tool, key, _new_count(counts))
        for tool, total in totals.items()
        for key, entry in sorted(mapping(total).items())
        if "Right" not in (counts := mapping(mapping(entry).get("metrics")))
    ]
    if not metrics:
        raise Malformed("it has no new counts, or its JSON is older than version 3")
    path = name(summary.get("module_path"), "module_path")
    yield _case(" ".join(filter(None, [path, optional_name(summary.get("id"))])), metrics, line)


def _new_count(counts: Mapping[str, Any]) -> object:
    """The new count is the left one, and the old the right one. Newer versions wrap it in its type."""
    count = counts.get("Left", next(iter(sequence(counts.get("Both"))), None))
    return next(iter(count.values()), None) if isinstance(count, dict) else count


def _metric(tool: str, label: str, count: object) -> Metric:
    key = re.sub(r"[^a-z0-9]", "", label.lower())
    key = _NAMES.get(key, key)
    unit = "B" if key.endswith("_bytes") else "%" if key.endswith("_rate") else ""
    full_name = key if tool == "callgrind" else f"{tool}_{key}"
    return Metric(full_name, unit, number(count, label), higher_is_better=key == "l1_hit_rate")


def _case(benchmark: str, metrics: list[Metric], line: int) -> Case:
    # JSON lists counts by the alphabet, and the console by importance.
    def rank(metric: Metric) -> tuple[bool, ...]:
        return tuple(not metric.name.endswith(end) for end in ("instructions", "total_bytes", "check_errors"))

    return Case(benchmark, sorted(metrics, key=rank), line=line)


READER = Reader("gungraun", detect, read, backend="rust", cues=(_JSON_CUE, *_CONSOLE_CUES))
