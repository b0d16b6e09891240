"""`cargo criterion --message-format=json`."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from warehouse.readers.formats.criterion.metrics import measured, per_iteration, rates
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.embedded_json import JsonObject, json_objects
from warehouse.readers.parsing.fields import Malformed, mapping, name, number, optional_number, or_diagnostic
from warehouse.readers.records import Case, Metric, Record

CUE = '"benchmark-complete"'


def read(source: Source) -> Iterator[Record]:
    for found in json_objects(source, ["report_directory"], near=[CUE]):
        if not isinstance(found, JsonObject):
            yield found
        elif found.value.get("reason") == "benchmark-complete":
            yield from or_diagnostic(partial(_case, found.value, found.line), "benchmark-complete", found.line)


def _case(message: Mapping[str, Any], line: int) -> Iterator[Case]:
    typical = mapping(message.get("typical"))
    metric, unit, divisor = measured(name(typical.get("unit") or message.get("unit"), "the unit"))
    value, low, high = (number(typical.get(key), key) / divisor for key in ("estimate", "lower_bound", "upper_bound"))
    _, sample_unit, sample_divisor = measured(name(message.get("unit"), "the unit"))
    if sample_unit != unit:
        raise Malformed("its samples and its estimate have different units")
    samples = per_iteration(message.get("measured_values"), message.get("iteration_count"), sample_divisor)
    time = Metric(metric, unit, value, "slope" if message.get("slope") else "mean", low, high, samples=samples)
    throughput = message.get("throughput")
    work = {
        str(entry.get("unit")): amount
        for entry in map(mapping, throughput if isinstance(throughput, list) else [])
        if (amount := optional_number(entry.get("per_iteration")))
    }
    yield Case(name(message.get("id"), "the id"), [time, *rates(work, time)], line=line)
