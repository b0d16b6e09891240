"""`go test -bench`, as text or wrapped in `-json` events."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.embedded_json import JsonObject, json_objects
from warehouse.readers.parsing.fields import optional_number, per_second
from warehouse.readers.records import Case, Diagnostic, Metric, Reader, Record
from warehouse.readers.values import fault_in

_CUE = "Benchmark"
_EVENT_CUE = '"Action"'

_LINE_START = re.compile(r"(?<=\s)goos: \w+\s*$")
_NAME = re.compile(r"\s{0,200}+(Benchmark(?![a-z])\S*)(.*)")
_LIKE_A_RESULT = re.compile(r"\d ns/op(?!\S)")
# JMH prints ns/op too, but no count just before it. In an event, a tab is written \t.
_COUNT_AND_TIME = re.compile(r"(?<![\d.,])\d++(?:\s|\\t)++[\d.]++ ns/op")
_CONFIGURATION = re.compile(r"(?:\s+(?=goos|goarch|pkg|cpu))?([a-z][^\sA-Z:]*):(?:[ \t]+(.*))?$")
# What the toolchain and compilers print in the same shape.
_NOT_CONFIGURATION = {"go", "warning", "error", "panic", "fatal", "signal", "testing", "coverage"}
_DIRECTION = re.compile(r"Unit\s+(\S+)\s.*\bbetter=(higher|lower)")
_FAILURE = re.compile(r"--- FAIL: (Benchmark\S*)")
_PACKAGE_END = re.compile(r"(?:ok|FAIL)\s+(\S+)\s+[\d.]+s")
# Go writes a space in a name as _.
_BETWEEN_PAIRS = re.compile(r"[,;&]_?(?=[A-Za-z][\w.-]*=)")
_TIMED = re.compile(r"(?:(.+)-)?(ns|us|µs|ms|s|sec)/op")
_KNOWN = {
    "MB/s": ("bytes_per_second", "B/s", 1e-6),
    "B/op": ("allocated_bytes", "B", 1.0),
    "allocs/op": ("allocations", "", 1.0),
}


@dataclass(frozen=True)
class _Sample:
    name: str
    values: Mapping[str, float]
    configuration: Mapping[str, str]
    line: int


def detect(source: Source) -> bool:
    named = [found for line in source.lines_with([_CUE]) if (found := _NAME.search(line))]
    return any(_measurement(found[2]) for found in named) or (
        bool(named) and any(map(_COUNT_AND_TIME.search, source.lines_with([" ns/op"])))
    )


def read(source: Source) -> Iterator[Record]:
    samples: list[_Sample] = []
    directions: dict[str, str] = {}
    lines = source.unprefixed_lines([_CUE, "/op", "goos:", "pkg:"], _LINE_START)
    plain = ((number, line) for number, line in lines if _EVENT_CUE not in line)
    yield from _scan(plain, samples, directions, source)
    if source.mentions(_EVENT_CUE):
        outputs: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for found in json_objects(source, ["Action"]):
            if not isinstance(found, JsonObject):
                yield found
            elif isinstance(output := found.value.get("Output"), str):
                outputs[str(found.value.get("Package"))].append((found.line, output))
        for pieces in outputs.values():
            yield from _scan(_joined(pieces), samples, directions, source)
    yield from _cases(samples, directions)


def _joined(pieces: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """An event can hold part of a line."""
    unended, number = "", 0
    for number, piece in pieces:
        *lines, unended = (unended + piece).split("\n")
        yield from ((number, line) for line in lines)
    if unended:
        yield number, unended


def _measurement(text: str) -> tuple[int, dict[str, float]] | None:
    """The iteration count, and the values by unit."""
    count, *words = text.split() or [""]
    values = {unit: optional_number(value) for value, unit in zip(words[::2], words[1::2], strict=False)}
    # Go puts a space before a unit. With a tab, this is a row of a `table` file.
    if not re.fullmatch(r"[0-9]{1,18}", count) or not values or len(words) % 2 or f"\t{words[1]}" in text:
        return None
    if any(value is None or optional_number(unit) is not None for unit, value in values.items()):
        return None
    return int(count), {unit: value for unit, value in values.items() if value is not None}


def _scan(
    lines: Iterable[tuple[int, str]], samples: list[_Sample], directions: dict[str, str], source: Source
) -> Iterator[Diagnostic]:
    configuration: dict[str, str] = {}
    package_start = len(samples)
    # A benchmark that prints pushes its numbers onto a later line. The flag says that a result has begun.
    waiting: tuple[str, int, bool] | None = None
    for number, line in lines:
        if failure := _FAILURE.search(line):
            yield Diagnostic(f"{failure[1]}: it failed", number, failed_benchmark=failure[1])
            waiting = None
            continue
        # A print that lacks its line end can stand before the name.
        if named := _NAME.match(line) or (_LIKE_A_RESULT.search(line) and _NAME.search(line)):
            yield from _unfinished(waiting)
            line = named[2]
            waiting = named[1], number, bool(re.match(r"\s*\t|\s+\d+(?:\s|$)", line)) and named[1] != _CUE
        measured = _measurement(line) if named or "/" in line else None
        if not measured and waiting and (tail := re.search(r"(?<!\d)\d++ *\t[\s\d.]{1,40} ns/op.*", line)):
            measured = _measurement(tail[0])
        if measured and waiting:
            count, values = measured
            if number == source.unfinished_line and _is_cut(list(values)[-1], samples):
                yield Diagnostic(f"{waiting[0]}: the line is cut off; skipped", number)
            elif count == 0:
                yield Diagnostic(f"{waiting[0]}: it ran 0 times; skipped", number, failed_benchmark=waiting[0])
            else:
                samples.append(_Sample(waiting[0], values, configuration, number))
            waiting = None
        elif _LIKE_A_RESULT.search(line):
            yield Diagnostic("this result lacks its name, or is not in Go's form; skipped", number)
            waiting = None
        elif end := _PACKAGE_END.match(line):
            # Old versions and excerpts name the package only here.
            if "pkg" not in configuration:
                samples[package_start:] = [
                    replace(sample, configuration={**sample.configuration, "package": end[1]})
                    for sample in samples[package_start:]
                ]
            package_start = len(samples)
        elif direction := _DIRECTION.match(line):
            directions[direction[1]] = direction[2]
        elif (setting := _CONFIGURATION.match(line)) and setting[1] not in _NOT_CONFIGURATION:
            is_benchmarks_own_print = waiting and waiting[2] and setting[1] != "pkg"
            if not is_benchmarks_own_print:
                configuration = configuration | {setting[1]: (setting[2] or "").strip()}
    yield from _unfinished(waiting)


def _unfinished(waiting: tuple[str, int, bool] | None) -> Iterator[Diagnostic]:
    if waiting and waiting[2]:
        yield Diagnostic(
            f"{waiting[0]}: its numbers are missing or cut off; skipped", waiting[1], failed_benchmark=waiting[0]
        )


def _is_cut(last_unit: str, earlier: Iterable[_Sample]) -> bool:
    units = {"ns/op", *_KNOWN, *(unit for sample in earlier for unit in sample.values)}
    return last_unit not in units and any(unit.startswith(last_unit) for unit in units)


def _cases(samples: Iterable[_Sample], directions: Mapping[str, str]) -> Iterator[Record]:
    by_name: dict[tuple[str, str], list[_Sample]] = defaultdict(list)
    for sample in samples:
        by_name[sample.configuration.get("pkg", ""), sample.name].append(sample)
    for (package, name), named in by_name.items():
        # Configuration describes the circumstances, until it changes between samples of one benchmark.
        keys = {key for sample in named for key in sample.configuration} - {"pkg"}
        varying = sorted(key for key in keys if len({sample.configuration.get(key) for sample in named}) > 1)
        groups: dict[tuple[str | None, ...], list[_Sample]] = defaultdict(list)
        for sample in named:
            groups[tuple(sample.configuration.get(key) for key in varying)].append(sample)
        for settings, group in groups.items():
            params = _name_parts(name) | dict(zip(varying, settings, strict=True)) | {"pkg": package or None}
            tags = {key: value or None for key, value in group[0].configuration.items() if key not in params}
            metrics: list[Metric] = []
            yield from _measure(name, group, directions, metrics)
            if metrics:
                yield Case(name, metrics, params, tags, group[0].line)


def _name_parts(name: str) -> dict[str, str | None]:
    """The key=value parts, without the GOMAXPROCS suffix. The whole name stays the key, so nothing is merged."""
    parts = re.sub(r"(?<=[^=])-\d+$", "", name).split("/")[1:]
    pairs = (pair.split("=") for part in parts for pair in _BETWEEN_PAIRS.split(part))
    # With any other mark between two pairs, nothing says where the value ends and the next key begins.
    return {pair[0]: pair[1] for pair in pairs if len(pair) == 2 and pair[0]}


def _measure(
    name: str, group: Iterable[_Sample], directions: Mapping[str, str], metrics: list[Metric]
) -> Iterator[Diagnostic]:
    by_unit: dict[str, list[float]] = defaultdict(list)
    for sample in group:
        faults = {unit: fault_in(Metric(*_metric(unit)[:2], value)) for unit, value in sample.values.items()}
        for unit, value in sample.values.items():
            if faults[unit]:
                failed = name if unit == "ns/op" else None
                yield Diagnostic(f"{name}: {faults[unit]}; skipped", sample.line, failed_benchmark=failed)
            elif not faults.get("ns/op"):
                by_unit[unit].append(value)
    for unit, values in sorted(by_unit.items(), key=lambda pair: _metric(pair[0])[0] != "time"):
        metric, stored_unit, divisor = _metric(unit)
        is_gain = directions[unit] == "higher" if unit in directions else unit.endswith(("/s", "/sec"))
        scaled = [value / divisor for value in values]
        metrics.append(Metric(metric, stored_unit, samples=scaled, higher_is_better=is_gain))


def _metric(unit: str) -> tuple[str, str, float]:
    """The metric's name, its stored unit, and what to divide by."""
    if (timed := _TIMED.fullmatch(unit)) and (divisor := per_second(timed[2].replace("sec", "s"))):
        return f"{timed[1]}_time" if timed[1] else "time", "s", divisor
    return _KNOWN.get(unit, (unit, unit, 1.0))


READER = Reader("go", detect, read, cues=[_CUE])
