"""Catch2's benchmarks, from its console reporter or from `--reporter xml`."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from warehouse.errors import InputError
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.fields import name, number, optional_count, optional_number, or_diagnostic, per_second
from warehouse.readers.records import Case, Diagnostic, Metric, Reader, Record

_CONSOLE_CUE = "benchmark name"
_XML_CUE = "<BenchmarkResults "

_HEADER = re.compile(r"benchmark name  +(?=samples|iterations)(?:samples +)?(?:iterations +)?(mean)?")
_TIME = r"(\d++(?:\.\d++)?(?:e[-+]\d++)?) ([num]?s|m)(?!\S)"
# The samples, the iterations, and the estimated run time or, with --benchmark-no-analysis, the mean.
_FIRST_ROW = re.compile(rf"(?:^| )(\d{{1,9}}) {{2,}}+\d++ ++{_TIME}(?! +\d++(?:\.\d++)? [num]?s\b)")
# A mean or a deviation, with its bounds.
_ESTIMATE = re.compile(rf"(?:^| ){_TIME} ++{_TIME} ++{_TIME}")
_FAILURE = re.compile(r"Benchmark failed \(")
_FAILED_ASSERTION = re.compile(r"(?::\d+|\(\d+\)): FAILED:")
_RULE = re.compile(r"\s*([-.=~])\1{30,}")

_TAG = re.compile(r'<(/?\w+)((?:\s+\w+="[^"]*")*+)\s*(/?)>')
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')


def detect(source: Source) -> bool:
    return source.mentions(_XML_CUE) or any(map(_HEADER.search, source.lines_with([_CONSOLE_CUE])))


def read(source: Source) -> Iterator[Record]:
    if source.mentions(_XML_CUE):
        yield from _xml(source)
        return
    console = _Console()
    for place, line in source.unprefixed_lines([_CONSOLE_CUE], _HEADER):
        if _HEADER.search(line) and place != source.unfinished_line:
            _check_columns(source, place, line)
        # In a last line that may be cut, `m` can be minutes or half of `ms`.
        console.take(place, line.rstrip().removesuffix(" m") if place == source.unfinished_line else line.rstrip())
    console.end_benchmark()
    yield from console.records


def _check_columns(source: Source, place: int, header: str) -> None:
    if missing := [column for column in ("samples", "iterations") if column not in header]:
        remedy = "Pass the table as Catch2 prints it."
        raise InputError(f"the table has no column {missing[0]}", source=source.name, line=place, remedy=remedy)


class _Console:
    def __init__(self) -> None:
        self.records: list[Record] = []
        # The lines under each of the last two rules. Above a dotted rule they are the test case and its source line.
        self._paragraphs: tuple[list[str], list[str]] = ([], [])
        self._test_case: str | None = None
        self._is_in_table = self._is_analysed = False
        # A long name takes several rows.
        self._name: list[str] = []
        self._begun: tuple[int, int] | None = None
        self._awaits_deviation = False

    def take(self, place: int, line: str) -> None:
        if rule := _RULE.match(line):
            self.end_benchmark()
            if rule[1] == ".":
                self._test_case = "/".join(self._paragraphs[0]) or None
            self._is_in_table &= rule[1] == "-"
            self._paragraphs = self._paragraphs[1], []
            return
        if line.strip():
            self._paragraphs[1].append(line.strip())
        if header := _HEADER.search(line):
            self._is_in_table, self._is_analysed = True, not header[1]
        elif _FAILED_ASSERTION.search(line) and self._test_case:
            self.records.append(Diagnostic(f"{self._test_case}: it failed", place, failed_benchmark=self._test_case))
        elif self._is_in_table:
            self._row(place, line)

    def end_benchmark(self) -> None:
        if self._begun:
            title = " ".join(self._name)
            message = f"{title}: its mean is missing or cut off; skipped"
            self.records.append(Diagnostic(message, self._begun[0], failed_benchmark=title))
        self._name, self._begun, self._awaits_deviation = [], None, False

    def _row(self, place: int, line: str) -> None:
        if failure := _FAILURE.search(line):
            title = " ".join([*self._name, "" if self._begun else line[: failure.start()].split("  ")[0]]).strip()
            self.records.append(Diagnostic(f"{title}: it failed", place, failed_benchmark=title or self._test_case))
            self._name, self._begun = [], None
        elif first := _FIRST_ROW.search(line):
            # What a benchmark prints follows the name's padding.
            self._first_row(place, line[: first.start()].strip().split("   ")[0], first)
        elif estimate := _ESTIMATE.search(line):
            self._estimate(place, line[: estimate.start()].strip(), estimate)
        elif not self._begun:
            # The header's further lines are indented, and a name is not.
            is_name = line[:1].strip() or (line and len(line) < 40)
            self._name = [*self._name, line.strip()] if is_name else []
            if re.search(rf"  {_TIME}|  \d+ {{2,}}\d", line):
                self._name = []
                self.records.append(Diagnostic("this row is cut off or damaged; skipped", place))

    def _first_row(self, place: int, text: str, row: re.Match[str]) -> None:
        if self._begun:
            self.end_benchmark()
        if not text:
            self._name = []
            cause = "this row has no name, as when a benchmark prints; skipped. Use --reporter xml --out FILE"
            self.records.append(Diagnostic(cause, place))
            return
        self._name.append(text)
        self._begun, self._awaits_deviation = (place, int(row[1])), False
        if not self._is_analysed:
            self._mean(_seconds(row[2], row[3]))

    def _estimate(self, place: int, text: str, row: re.Match[str]) -> None:
        value, low, high = (_seconds(row[group], row[group + 1]) for group in (1, 3, 5))
        if self._begun:
            self._name += filter(None, [text])
            self._mean(value, low, high)
            self._awaits_deviation = True
        elif self._awaits_deviation and isinstance(case := self.records[-1], Case):
            self.records[-1] = replace(case, metrics=[replace(case.metrics[0], stddev=value)])
            self._awaits_deviation = False
        elif not self.records or isinstance(self.records[-1], Case):
            self.records.append(Diagnostic("this time has no benchmark name before it; skipped", place))

    def _mean(self, value: float, low: float | None = None, high: float | None = None) -> None:
        assert self._begun
        place, samples = self._begun
        time = Metric(value=value, estimator="mean", low=low, high=high, n=samples)
        self.records.append(Case(" ".join(self._name), [time], {"test_case": self._test_case}, line=place))
        self._name, self._begun = [], None


def _seconds(amount: str, unit: str) -> float:
    return float(amount) / (per_second(unit) or 1 / 60)


def _xml(source: Source) -> Iterator[Record]:
    """Goes by tags, since a crash leaves the document open and a log may surround it."""
    sections: list[str] = []
    # The attributes of the benchmark's element and of those in it, by tag.
    tags: dict[str, dict[str, str]] = {}
    start = 0
    for place, line in source.lines([_XML_CUE]):
        for tag, text, is_empty in _TAG.findall(line):
            attributes = {key: html.unescape(value) for key, value in _ATTRIBUTE.findall(text)}
            if tags and tag in ("/BenchmarkResults", "BenchmarkResults", "/TestCase"):
                yield from _xml_benchmark(tags, "/".join(sections), start)
                tags = {}
            if tag in ("TestCase", "Section") and not is_empty:
                sections = [*(sections if tag == "Section" else []), attributes.get("name", "")]
            elif tag == "/Section":
                del sections[-1:]
            elif tag == "OverallResult" and attributes.get("success") == "false" and sections:
                yield Diagnostic(f"{sections[0]}: it failed", place, failed_benchmark=sections[0])
            elif tag == "BenchmarkResults":
                tags, start = {tag: attributes}, place
            elif tags:
                tags[tag] = attributes
    yield from _xml_benchmark(tags, "/".join(sections), start) if tags else ()


def _xml_benchmark(tags: dict[str, dict[str, str]], test_case: str, line: int) -> Iterator[Record]:
    title = tags["BenchmarkResults"].get("name") or "a benchmark"
    if "mean" in tags:
        yield from or_diagnostic(partial(_xml_case, tags, test_case, line), title, line)
    else:
        cause = "it failed" if "failed" in tags else "its mean is missing or cut off; skipped"
        yield Diagnostic(f"{title}: {cause}", line, failed_benchmark=title)


def _xml_case(tags: dict[str, dict[str, str]], test_case: str, line: int) -> Iterator[Case]:
    benchmark, mean = tags["BenchmarkResults"], tags["mean"]
    # With --benchmark-no-analysis the bounds repeat the mean, and `ci` is 0.
    figures = (mean.get("lowerBound"), mean.get("upperBound"), tags.get("standardDeviation", {}).get("value"))
    nanoseconds = map(optional_number, figures if mean.get("ci") == "0.95" else [None] * 3)
    low, high, stddev = (figure and figure / 1e9 for figure in nanoseconds)
    value, samples = number(mean.get("value"), "mean") / 1e9, optional_count(benchmark.get("samples"))
    time = Metric(value=value, estimator="mean", low=low, high=high, stddev=stddev, n=samples)
    yield Case(name(benchmark.get("name"), "name"), [time], {"test_case": test_case or None}, line=line)


READER = Reader("catch2", detect, read, cues=[_CONSOLE_CUE, _XML_CUE])
