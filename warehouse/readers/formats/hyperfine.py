"""`hyperfine --export-json`."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.embedded_json import JsonObject, entries_of, json_objects
from warehouse.readers.parsing.fields import mapping, name, number, numbers, optional_number, or_diagnostic, scalars
from warehouse.readers.records import Case, Diagnostic, Metric, Reader, Record


def detect(source: Source) -> bool:
    return source.mentions('"results"') and source.mentions('"mean"')


def read(source: Source) -> Iterator[Record]:
    for found in json_objects(source, ["command"]):
        if not isinstance(found, JsonObject):
            yield found
        elif "results" in found.value or "mean" in found.value:
            for place, entry in enumerate(entries_of(found, "results", ["command"]), 1):
                yield from or_diagnostic(partial(_case, mapping(entry), found.line), f"result {place}", found.line)


def _case(entry: Mapping[str, Any], line: int) -> Iterator[Record]:
    command = name(entry.get("command"), "command")
    times = numbers(entry.get("times") or [], "times")
    mean, deviation = number(entry.get("mean"), "mean"), optional_number(entry.get("stddev"))
    metrics = [Metric(value=mean, estimator="mean", stddev=deviation, samples=times)]
    metrics += [
        Metric(f"{kind}_time", value=seconds, estimator="mean")
        for kind in ("user", "system")
        if (seconds := optional_number(entry.get(kind))) is not None
    ]
    if any(memory := numbers(entry.get("memory_usage_byte") or [], "memory_usage_byte")):
        metrics.append(Metric("peak_memory", "B", samples=memory))
    codes = entry.get("exit_codes")
    failed = sum(optional_number(code) != 0 for code in codes) if isinstance(codes, list) else 0
    if failed:
        cause = f"{command}: {failed} of its runs failed, so it gets no verdict and is no baseline"
        yield Diagnostic(
            f"{cause}. If the exit code is expected, end the command with `|| true`", line, failed_benchmark=command
        )
    yield Case(command, metrics, scalars(entry.get("parameters")), {"failed_runs": failed or None}, line)


READER = Reader("hyperfine", detect, read, cues=['"command"'])
