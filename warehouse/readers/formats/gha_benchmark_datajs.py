"""The history that github-action-benchmark keeps in data.js, or in its `external-data-json-path`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from warehouse.readers.formats.table.units import metric_of
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.embedded_json import JsonObject, json_objects, matches_near
from warehouse.readers.parsing.fields import (
    mapping,
    moment_in_ms,
    name,
    number,
    optional_name,
    or_diagnostic,
    sequence,
)
from warehouse.readers.records import Case, Facts, Metric, Reader, Record

_CUE = '"lastUpdate"'
_SHAPE = re.compile(r'BENCHMARK_DATA|"entries"\s*:\s*\{')
# For other tools the unit says more than the action, which takes JMH's ops/s for better when lower.
_HIGHER_IS_BETTER = {"customBiggerIsBetter": True, "customSmallerIsBetter": False}


def detect(source: Source) -> bool:
    return matches_near(source, _CUE, _SHAPE)


def read(source: Source) -> Iterator[Record]:
    for found in json_objects(source, ["lastUpdate"]):
        if not isinstance(found, JsonObject):
            yield found
            continue
        for suite, entries in mapping(found.value.get("entries")).items():
            for entry in map(mapping, sequence(entries)):
                yield from _run(suite, entry, found.line)


def _run(suite: str, entry: Mapping[str, Any], line: int) -> Iterator[Record]:
    commit, tool = optional_name(mapping(entry.get("commit")).get("id")), optional_name(entry.get("tool"))
    run = Facts(commit, moment_in_ms(entry.get("date")), optional_name(suite), tags={"tool": tool})
    benches = [mapping(bench) for bench in sequence(entry.get("benches"))]
    titles = {str(bench.get("name")) for bench in benches}
    for bench in benches:
        what = f"{optional_name(bench.get('name')) or 'a benchmark'} at {(commit or 'no commit')[:10]}"
        yield from or_diagnostic(partial(_case, bench, titles, run, line), what, line)


def _case(bench: Mapping[str, Any], titles: set[str], run: Facts, line: int) -> Iterator[Case]:
    title, tool = name(bench.get("name"), "name"), run.tags["tool"]
    unit, further = optional_name(bench.get("unit")) or "", []
    if tool == "go" and unit:
        # The rest of Go's line stays in the unit. Newer versions also give each of its figures an entry.
        unit, *further = unit.split()
        further = [] if f"{title} - {unit}" in titles else further
    figures = [(bench.get("value"), unit), *zip(further[::2], further[1::2], strict=False)]
    direction = _HIGHER_IS_BETTER.get(str(tool))
    yield Case(title, [measured(value, unit, direction) for value, unit in figures], line=line, run=run)


def measured(value: object, unit: str, higher_is_better: bool | None) -> Metric:
    """The metric of one entry. Without a direction, the unit's is taken."""
    metric, divisor = metric_of(None if unit else "value", unit)
    direction = metric.higher_is_better if higher_is_better is None else higher_is_better
    return replace(metric, value=number(value, "value") / divisor, higher_is_better=direction)


READER = Reader("gha-benchmark-datajs", detect, read, cues=[_CUE], exclusive=True)
