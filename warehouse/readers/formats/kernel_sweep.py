"""Kernel-sweep JSON lines: one repetition a line, of a kernel at a size on the CPU or an accelerator."""

import json
import math
import statistics
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from warehouse.readers.input.source import Source
from warehouse.readers.parsing import fields
from warehouse.readers.parsing.embedded_json import json_objects
from warehouse.readers.records import Case, Diagnostic, Facts, Metric, Reader, Record
from warehouse.readers.values import composed

_SHADER_LOAD = "shader_library_load"
_SIGNS = ("kernel", "wall_seconds")
_KNOWN_KEYS = {*_SIGNS, "S", "n", "backend", "threads", "precision", "device_seconds", "peak_rss_after"}


class _Configuration(NamedTuple):
    kernel: str
    S: int
    n: int
    accelerator: str
    threads: int | None
    precision: str | None


@dataclass
class _Repetitions:
    line: int
    wall: list[float] = field(default_factory=list)
    device: list[float] = field(default_factory=list)
    peak_rss: list[float] = field(default_factory=list)
    other_labels: Counter[tuple[str, object]] = field(default_factory=Counter)


def detect(source: Source) -> bool:
    return source.mentions('"kernel"') and source.mentions('"backend"') and source.mentions('"S"')


def read(source: Source) -> Iterator[Record]:
    groups: dict[_Configuration, _Repetitions] = {}
    shader_loads = []
    last_line = 0
    for found in json_objects(source, _SIGNS):
        last_line = found.line or last_line
        if isinstance(found, Diagnostic):
            yield found
        elif found.value.get("kernel") == _SHADER_LOAD:
            shader_loads.append(found.value)
        elif not found.value.keys().isdisjoint(_SIGNS):
            try:
                yield from _add(found.value, found.line, groups)
            except fields.Malformed as fault:
                yield Diagnostic(f"{fault}; skipped", found.line)
    if source.unfinished_line == last_line + 1 and source.text.rpartition("\n")[2].startswith("{"):
        yield Diagnostic("the last line is cut off; skipped", source.unfinished_line)
    if shader_loads:
        # These lines have no fixed keys, and the summary repeats them as they are.
        yield Facts(tags={_SHADER_LOAD: json.dumps(shader_loads)})
    for configuration, repetitions in groups.items():
        yield from _case(configuration, repetitions)


def _add(line: Mapping[str, Any], number: int, groups: dict[_Configuration, _Repetitions]) -> Iterator[Diagnostic]:
    configuration = _Configuration(
        composed(fields.name(line.get("kernel"), "kernel")),
        _count(line, "S"),
        _count(line, "n"),
        fields.name(line.get("backend"), "backend").lower(),
        None if line.get("threads") is None else _count(line, "threads"),
        str(line["precision"]) if line.get("precision") else None,
    )
    wall = _amount(line, "wall_seconds")
    group = groups.setdefault(configuration, _Repetitions(number))
    group.wall.append(wall)
    group.other_labels.update(
        (key, value) for key, value in line.items() if key not in _KNOWN_KEYS and isinstance(value, str | bool)
    )
    for key, values in (("device_seconds", group.device), ("peak_rss_after", group.peak_rss)):
        if line.get(key) is not None and (key, configuration.accelerator) != ("device_seconds", "cpu"):
            try:
                values.append(_amount(line, key))
            except fields.Malformed as fault:
                yield Diagnostic(f"{fault}; only that figure was skipped", number)


def _count(line: Mapping[str, Any], key: str) -> int:
    if not (amount := _amount(line, key)).is_integer():
        raise fields.Malformed(f"{key} is not a whole number")
    return int(amount)


def _amount(line: Mapping[str, Any], key: str) -> float:
    amount = fields.number(line.get(key), key)
    if not math.isfinite(amount) or amount < 0:
        raise fields.Malformed(f"{key} is {amount:g}")
    return amount


def _case(configuration: _Configuration, group: _Repetitions) -> Iterator[Record]:
    params = configuration._asdict()
    kernel = params.pop("kernel")
    described = " ".join([kernel, *(f"{key}={value}" for key, value in params.items() if value is not None)])
    if statistics.median(group.wall) == 0:
        yield Diagnostic(f"{described}: the median time is 0; skipped", group.line)
        return
    repeated = Counter(key for (key, _), count in group.other_labels.items() if count > 1)
    for key in (key for key, values in repeated.items() if values > 1 and "time" not in key and "date" not in key):
        yield Diagnostic(f"{described}: lines that differ in {key!r} were taken as repetitions", group.line)
    metrics = [Metric(samples=group.wall)]
    if group.device:
        metrics.append(Metric("device_time", samples=group.device))
    if group.peak_rss:
        metrics.append(Metric("peak_rss", "B", max(group.peak_rss), "max"))
    yield Case(kernel, metrics, params, line=group.line, accelerator=configuration.accelerator)


READER = Reader("kernel-sweep", detect, read, cues=['"wall_seconds"'])
