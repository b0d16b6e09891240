"""The Java Microbenchmark Harness: `-rf json`, or else the table at the end of its console text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from warehouse.errors import InputError
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.embedded_json import JsonObject, json_objects
from warehouse.readers.parsing.fields import (
    mapping,
    name,
    number,
    numbers,
    optional_count,
    optional_name,
    or_diagnostic,
    per_second,
    scalars,
    sequence,
)
from warehouse.readers.records import Case, Diagnostic, Metric, Reader, Record

_JSON_CUE = '"primaryMetric"'
_CONSOLE_CUES = (" Mode  ", " Mode\t")
_FEWEST_DIGITS = 3
_LONG_TIMES = {"min": 1 / 60, "hr": 1 / 3600, "day": 1 / 86400}

_HEADER = re.compile(r"(?<!\S)Benchmark\s++((?:\(\S+\)\s++)*+)Mode\s(.*)")
_MODE = re.compile(r"\s(thrpt|avgt|sample|ss)\s")
# The count and the error are left out where there is one sample. The decimal mark follows the locale.
_FIGURES = re.compile(r"\s*(?:(\d+)\s+)?(\d+[.,]\d+|NaN)\s+(?:\S{1,2}\s*(?:\d+[.,]\d+|NaN)\s+)?(\S+)\s*")
_ANNOUNCEMENT = re.compile(r"# (Benchmark|Threads): (\S+)")


def detect(source: Source) -> bool:
    return source.mentions(_JSON_CUE) or any(map(_HEADER.search, source.lines_with(_CONSOLE_CUES)))


def read(source: Source) -> Iterator[Record]:
    has_json = source.mentions(_JSON_CUE)
    for found in json_objects(source, ["jmhVersion", "primaryMetric"]) if has_json else ():
        if not isinstance(found, JsonObject):
            yield found
        elif "primaryMetric" in found.value:
            what = optional_name(found.value.get("benchmark")) or "a benchmark"
            yield from or_diagnostic(partial(_case, found.value, found.line), what, found.line)
    if source.mentions(*_CONSOLE_CUES):
        # Only the console tells of failures.
        yield from (record for record in _console(source) if isinstance(record, Diagnostic) or not has_json)


def _metric(label: str | None, unit: str, score: float, samples: list[float], count: int | None = None) -> Metric:
    """The primary metric has no `label`. Times and rates are stored by the second, whatever `-tu` was."""
    above, _, below = unit.partition("/")
    default, factor = unit, 1.0
    if below == "op" and (divisor := per_second(above) or _LONG_TIMES.get(above)):
        default, unit, factor = "time", "s", 1 / divisor
    elif above == "ops" and (multiple := per_second(below) or _LONG_TIMES.get(below)):
        default, unit, factor = "throughput", "ops/s", multiple
    # Older versions put a dot before the name of a profiler's metric.
    metric, scaled = (label or default).replace("·", ""), [sample * factor for sample in samples]
    return Metric(metric, unit, score * factor, "mean", n=count, samples=scaled, higher_is_better=unit == "ops/s")


def _case(entry: Mapping[str, Any], line: int) -> Iterator[Case]:
    metrics = []
    for label, result in [(None, entry["primaryMetric"]), *mapping(entry.get("secondaryMetrics")).items()]:
        result = mapping(result)
        samples = [sample for fork in sequence(result.get("rawData")) for sample in numbers(fork, "rawData")]
        unit, score = name(result.get("scoreUnit"), "scoreUnit"), number(result.get("score"), "score")
        metrics.append(_metric(label, unit, score, samples))
    params = scalars({"mode": entry.get("mode"), "threads": entry.get("threads")})
    # A benchmark's own param may have one of those names.
    params |= {f"param_{key}" if key in params else key: value for key, value in scalars(entry.get("params")).items()}
    tags = scalars({"jdk": entry.get("jdkVersion"), "vm": entry.get("vmName"), "jmh": entry.get("jmhVersion")})
    yield Case(name(entry.get("benchmark"), "benchmark"), metrics, params, tags, line)


def _console(source: Source) -> Iterator[Record]:
    # The table shortens names and has no column for threads, so both come from what is announced before each run.
    threads_of: dict[str, str | None] = {}
    announced: dict[str, str] = {}
    cases: list[Case] = []
    keys: list[str] | None = None
    for place, line in source.unprefixed_lines((*_CONSOLE_CUES, "# Benchmark: "), _HEADER):
        if said := _ANNOUNCEMENT.search(line):
            announced[said[1]] = said[2]
            if said[1] == "Benchmark":
                threads_of[said[2]] = announced.get("Threads")
        elif line.rstrip().endswith("<failure>") and (failed := announced.get("Benchmark")):
            yield Diagnostic(f"{failed}: it failed", place, failed_benchmark=failed)
        elif header := _HEADER.search(line):
            keys = re.findall(r"\((\S+)\)", header[1])
            missing = [column for column in ("Score", "Units") if column not in header[2]]
            if missing and place != source.unfinished_line:
                cause = f"the table has no column {missing[0]}"
                raise InputError(cause, source=source.name, line=place, remedy="Run JMH with -rf json.")
        elif keys is not None and (mode := _MODE.search(line)):
            yield from _row(place, line, mode, keys, threads_of, cases, is_last=place == source.unfinished_line)
    yield from cases


def _row(
    place: int,
    line: str,
    mode: re.Match[str],
    keys: list[str],
    threads_of: Mapping[str, str | None],
    cases: list[Case],
    *,
    is_last: bool,
) -> Iterator[Diagnostic]:
    title, *settings = re.split(r"\s{2,}|\t", line[: mode.start()].strip())
    short, _, label = title.partition(":")
    figures = _FIGURES.fullmatch(line[mode.end() :].replace("≈ 0 ", "0.0 "))
    if not figures or len(settings) != len(keys) or (is_last and not re.search(r"/(op|[num]?s|sec)$", figures[3])):
        yield Diagnostic(f"{title}: the row is cut off or has no exact score; skipped. -rf json has it", place)
        return
    metric = _metric(label or None, figures[3], float(figures[2].replace(",", ".")), [], optional_count(figures[1]))
    # Of a package's parts, the table keeps the first letters, or nothing.
    shortened = re.compile(r"(?:^|\.)" + re.sub(r"\\\.(?=.*\\\.)", r"\\w*\\.", re.escape(short)) + "$")
    fitting = [full for full in threads_of if shortened.search(full)]
    benchmark = fitting[0] if len(fitting) == 1 else short
    params = {"mode": mode[1], "threads": threads_of.get(benchmark)}
    params |= {
        f"param_{key}" if key in params else key: value
        for key, value in zip(keys, settings, strict=True)
        if value != "N/A"
    }
    if not label:
        if len(figures[2].lstrip("0.,")) < _FEWEST_DIGITS:
            yield Diagnostic(f"{title}: its score is rounded to {figures[2]}; -rf json has all digits", place)
        cases.append(Case(benchmark, [metric], params, line=place))
    elif cases and (cases[-1].benchmark, cases[-1].params) == (benchmark, params):
        cases[-1] = replace(cases[-1], metrics=[*cases[-1].metrics, metric])
    else:
        yield Diagnostic(f"{title}: its benchmark has no row above it; skipped", place)


READER = Reader("jmh", detect, read, cues=(_JSON_CUE, *_CONSOLE_CUES))
