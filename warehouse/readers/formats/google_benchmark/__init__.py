"""Google Benchmark, from its JSON or else its console table."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from warehouse.readers.formats.google_benchmark import console
from warehouse.readers.formats.google_benchmark.entries import Entry, cases_of
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.embedded_json import JsonObject, entries_of, json_objects
from warehouse.readers.parsing.fields import mapping, moment, optional_name, scalars
from warehouse.readers.records import Case, Facts, Reader, Record

_JSON_CUE = '"real_time"'
_SIGNS = ("real_time", "cpu_time", "run_name")
_CONSOLE_ROUNDING = 0.01


def detect(source: Source) -> bool:
    return source.mentions(_JSON_CUE) or console.detect(source)


def read(source: Source) -> Iterator[Record]:
    in_json: dict[str, list[float]] = defaultdict(list)
    for record in _from_json(source) if source.mentions(_JSON_CUE) else ():
        if isinstance(record, Case):
            in_json[record.benchmark].append(_seconds(record))
        yield record
    # A log can have the table and, printed after it, the JSON of the same run.
    for record in console.read(source) if source.mentions(*console.CUES) else ():
        if not isinstance(record, Case) or not any(
            math.isclose(_seconds(record), seconds, rel_tol=_CONSOLE_ROUNDING) for seconds in in_json[record.benchmark]
        ):
            yield record


def _seconds(case: Case) -> float:
    time = case.metrics[0]
    return statistics.median(time.samples) if time.samples else time.value or 0


def _from_json(source: Source) -> Iterator[Record]:
    # Entries that outlived their document, after a crash or among the program's own prints.
    loose: list[Entry] = []
    for found in json_objects(source, (*_SIGNS, "family_index", "benchmarks")):
        if not isinstance(found, JsonObject):
            yield found
            continue
        entries = [Entry(mapping(entry), found.line) for entry in entries_of(found, "benchmarks", _SIGNS)]
        if found.key == "context" or (entries and "benchmarks" in found.value):
            yield _facts(found.value if found.key == "context" else mapping(found.value.get("context")))
            yield from cases_of(loose)
            yield from cases_of(entries)
            loose = []
        else:
            loose += entries
    yield from cases_of(loose)


def _facts(context: Mapping[str, Any]) -> Facts:
    tags = {key: value for key, value in scalars(context).items() if key not in ("date", "host_name")}
    return Facts(time=moment(context.get("date")), host=optional_name(context.get("host_name")), tags=tags)


READER = Reader("google-benchmark", detect, read, cues=(_JSON_CUE, *console.CUES))
