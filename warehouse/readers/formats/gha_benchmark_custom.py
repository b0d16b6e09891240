"""The list of names, values and units that github-action-benchmark takes from its two `custom` tools."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from warehouse.readers.formats.gha_benchmark_datajs import measured
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.embedded_json import JsonObject, json_objects, matches_near
from warehouse.readers.parsing.fields import Malformed, name, optional_name, or_diagnostic
from warehouse.readers.records import Case, Diagnostic, Reader, Record

_CUE = '"unit"'
# A list at the start of a line, whose first object has a name and is no row of a `table` file.
_SHAPE = re.compile(
    r'^[ \t]*\[\s*\{(?![^{}]*"benchmark"\s*:)(?=[^{}]*"name"\s*:)\s*"(?:name|unit|value|range|extra|higher_is_better)"',
    re.MULTILINE | re.IGNORECASE,
)
_COST = re.compile(r"s|(?:[kmgt]i?)?b|(?:kilo|mega|giga)?bytes?|.*/(?:op|iter)|instructions|cycles|gas", re.IGNORECASE)


def detect(source: Source) -> bool:
    return matches_near(source, _CUE, _SHAPE)


def read(source: Source) -> Iterator[Record]:
    doubtful: dict[str, int] = {}
    for found in json_objects(source, ["name", "value"]):
        if not isinstance(found, JsonObject):
            yield found
            continue
        entry = {key.lower(): value for key, value in found.value.items()}
        if len(entry.keys() & {"name", "value", "unit"}) > 1 and "benchmark" not in entry:
            what = optional_name(entry.get("name")) or "an entry"
            yield from or_diagnostic(partial(_case, entry, found.line, doubtful), what, found.line)
    if doubtful:
        cause = f"the file does not say whether more is better in {', '.join(doubtful)}, so less is taken to be"
        yield Diagnostic(f'{cause}. Give each such entry "higher_is_better": true or false', min(doubtful.values()))


def _case(entry: Mapping[str, Any], line: int, doubtful: dict[str, int]) -> Iterator[Case]:
    direction = entry.get("higher_is_better")
    if not isinstance(direction, bool | None):
        raise Malformed("higher_is_better is neither true nor false")
    metric = measured(entry.get("value"), name(entry.get("unit"), "unit"), direction)
    yield Case(name(entry.get("name"), "name"), [metric], line=line)
    if direction is None and not metric.higher_is_better and not _COST.fullmatch(metric.unit):
        doubtful.setdefault(metric.unit, line)


READER = Reader("gha-benchmark-custom", detect, read, cues=[_CUE])
