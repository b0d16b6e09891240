"""The JSON of pyperf and pyperformance."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.embedded_json import JsonObject, entries_of, json_objects, matches_near
from warehouse.readers.parsing.fields import (
    Malformed,
    mapping,
    moment,
    name,
    numbers,
    optional_name,
    or_diagnostic,
    scalars,
    sequence,
)
from warehouse.readers.records import Case, Diagnostic, Facts, Metric, Reader, Record

_CUE = '"runs"'
_SHAPE = re.compile(r'"runs"\s*:\s*\[\s*\{\s*"(?:metadata|values|warmups)"')
# With --track-memory or --tracemalloc the values are bytes.
_METRICS = {"second": ("time", "s"), "byte": ("peak_memory", "B"), "integer": ("count", "")}
_TAGS = {"python_version": "python", "cpu_model_name": "cpu", "platform": "os", "perf_version": "pyperf"}


def detect(source: Source) -> bool:
    return matches_near(source, _CUE, _SHAPE)


def read(source: Source) -> Iterator[Record]:
    for found in json_objects(source, ["benchmarks", "runs"]):
        if not isinstance(found, JsonObject):
            yield found
        # A benchmark alone is not read, since its unit may be in the metadata at the end of the document.
        elif "benchmarks" in found.value and (entries := entries_of(found, "benchmarks", ["runs"])):
            for place, entry in enumerate(map(mapping, entries), 1):
                # Metadata that all runs or all benchmarks share is written once, a level up.
                shared = {**mapping(found.value.get("metadata")), **mapping(entry.get("metadata"))}
                runs = [mapping(run) for run in sequence(entry.get("runs"))]
                if place == 1:
                    yield _facts({**shared, **mapping(runs[0].get("metadata") if runs else None)})
                yield from or_diagnostic(partial(_case, runs, shared, found.line), f"benchmark {place}", found.line)


def _facts(metadata: Mapping[str, Any]) -> Facts:
    return Facts(
        commit=optional_name(metadata.get("commit_id")),
        time=moment(metadata.get("date")),
        host=optional_name(metadata.get("hostname")),
        tags=scalars({tag: metadata.get(key) for key, tag in _TAGS.items()}),
    )


def _case(runs: list[Mapping[str, Any]], metadata: Mapping[str, Any], line: int) -> Iterator[Record]:
    benchmark, unit = name(metadata.get("name"), "name"), str(metadata.get("unit", "second"))
    if unit not in _METRICS:
        raise Malformed("its unit is none of second, byte and integer")
    if values := [value for run in runs for value in numbers(run.get("values", []), "values")]:
        mean = sum(values) / len(values)
        yield Case(benchmark, [Metric(*_METRICS[unit], mean, "mean", samples=values)], line=line)
    else:
        yield Diagnostic(f"{benchmark}: it has only warm-ups; skipped", line, failed_benchmark=benchmark)


READER = Reader("pyperf", detect, read, cues=[_CUE])
