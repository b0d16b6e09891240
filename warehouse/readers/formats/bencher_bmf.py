"""Bencher Metric Format: JSON of benchmarks, each with measures that have a value."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from warehouse.readers.formats.table.units import metric_of
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.embedded_json import JsonObject, json_objects, matches_near
from warehouse.readers.parsing.fields import Malformed, mapping, name, number, or_diagnostic
from warehouse.readers.records import Case, Diagnostic, Metric, Reader, Record

_CUE = '"value"'
_KEY = r'\{\s*"(?:[^"\\\n]|\\.)*+"\s*:\s*'
_SHAPE = re.compile(rf'^[ \t]*{_KEY}{_KEY}\{{\s*"(?:lower_|upper_)?value"\s*:', re.MULTILINE)
# The file has no units. These are those of Bencher's built-in measures, each with what to divide by.
_BUILT_IN = {
    "latency": (Metric(), 1e9),
    "throughput": (Metric("throughput", "ops/s", higher_is_better=True), 1.0),
    "build-time": (Metric("build_time"), 1.0),
    "file-size": (Metric("file_size", "B"), 1.0),
}


def detect(source: Source) -> bool:
    return matches_near(source, _CUE, _SHAPE)


def read(source: Source) -> Iterator[Record]:
    has_document = False
    for found in json_objects(source, ["value"]):
        if isinstance(found, JsonObject) and any(map(_is_benchmark, found.value.values())):
            has_document = True
            for title, measures in found.value.items():
                yield from or_diagnostic(partial(_case, title, mapping(measures), found.line), title, found.line)
        elif not isinstance(found, JsonObject):
            yield found
    if not has_document:
        yield Diagnostic("the JSON is cut off or damaged; skipped")


def _is_benchmark(measures: object) -> bool:
    return any(mapping(figures).keys() & {"value", "lower_value"} for figures in mapping(measures).values())


def _case(title: str, measures: Mapping[str, Any], line: int) -> Iterator[Case]:
    if not measures:
        raise Malformed("it has no measure")
    metrics = []
    for measure, figures in measures.items():
        # A measure may be given by its name, such as `Build Time`, or by its slug.
        slug = re.sub(r"[\s_]+", "-", name(measure, "a measure's name").lower())
        metric, divisor = _BUILT_IN.get(slug) or _custom(slug)
        metrics.append(replace(metric, value=number(mapping(figures).get("value"), "value") / divisor))
    # JSON writers differ in the order of keys, which must not change the primary metric.
    yield Case(name(title, "its name"), sorted(metrics, key=lambda m: (m.name != "time", m.name)), line=line)


def _custom(slug: str) -> tuple[Metric, float]:
    """A measure of the project's own is stored without a unit, so it cannot have the name of the one in seconds."""
    return metric_of("reported_time" if slug == "time" else slug.replace("-", "_"), "")


READER = Reader("bencher-bmf", detect, read, cues=[_CUE])
