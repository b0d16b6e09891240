"""The results of airspeed velocity: its results folder, or one file of it. Each commit on each machine is a run."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from warehouse.errors import InputError
from warehouse.readers.formats.table.units import metric_of
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.embedded_json import JsonObject, json_objects
from warehouse.readers.parsing.fields import (
    Malformed,
    mapping,
    moment_in_ms,
    number,
    optional_count,
    optional_name,
    optional_number,
    or_diagnostic,
    scalars,
    sequence,
)
from warehouse.readers.records import Case, Diagnostic, Facts, Metric, Reader, Record, Setting

_CUE = '"commit_hash"'
_CATALOGUE = "benchmarks.json"
_MACHINE = "machine.json"
_MACHINE_TAGS = ("arch", "cpu", "num_cpu", "os", "ram")
# asv takes a benchmark's kind from the start of its function's name.
_KIND = re.compile(r"(?:^|\.)(?:(time|timeraw|mem|peakmem)_|(Time|Timeraw|Mem|PeakMem)[A-Z_])[^.]*$")
_TIME, _MEMORY, _PEAK = Metric(), Metric("memory", "B"), Metric("peak_memory", "B")
_METRICS = {"time": _TIME, "timeraw": _TIME, "mem": _MEMORY, "memory": _MEMORY, "peakmem": _PEAK, "peakmemory": _PEAK}
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_NAMED_IN_A_MESSAGE = 3


def detect(source: Source) -> bool:
    return source.mentions('"requirements"') and source.mentions('"results"')


def members(root: Path) -> list[Path]:
    """The folder may be a machine's, the results folder, or the one above that."""
    machines = sorted(file.parent for depth in range(3) for file in root.glob("*/" * depth + _MACHINE))
    results = [file for machine in machines for file in sorted(machine.glob("*.json")) if file.is_file()]
    catalogues = {machine.parent / _CATALOGUE for machine in machines if machine != root}
    has_results = any(file.name not in (_MACHINE, _CATALOGUE) for file in results)
    return [*sorted(filter(Path.is_file, catalogues)), *results] if has_results else []


def read(source: Source) -> Iterator[Record]:
    results = _Results(source.unit)
    if source.is_folder:
        for file in members(source.path):
            member = file.relative_to(source.path).as_posix()
            for record in results.of_member(file, source.encoding):
                yield replace(record, member=member) if isinstance(record, Diagnostic) else record
    else:
        yield from results.of_file(source)
    for cause, names in results.left_out.items():
        distinct = sorted(set(names))
        listed = ", ".join(distinct[:_NAMED_IN_A_MESSAGE]) + (", …" if distinct[_NAMED_IN_A_MESSAGE:] else "")
        yield Diagnostic(f"{len(names)} left out ({listed}): {cause}")


class _Results:
    def __init__(self, unit: str | None) -> None:
        self._unit = unit
        # What benchmarks.json says of each benchmark that the suite has today.
        self._catalogue: dict[str, Any] = {}
        # Benchmarks by the cause, which over years of history is told once.
        self.left_out: dict[str, list[str]] = {}

    def of_member(self, file: Path, encoding: str | None) -> Iterator[Record]:
        try:
            if file.name == _CATALOGUE:
                for found in json_objects(Source(file, encoding=encoding), ["param_names"]):
                    if isinstance(found, JsonObject):
                        self._catalogue |= found.value
                    else:
                        yield found
            elif file.name != _MACHINE:
                yield from list(self.of_file(Source(file, encoding=encoding))) or [Diagnostic("it holds no results")]
        except InputError as error:
            yield Diagnostic(f"{error.cause}; skipped")

    def of_file(self, source: Source) -> Iterator[Record]:
        for found in json_objects(source, ["commit_hash"]):
            if not isinstance(found, JsonObject):
                yield found
            elif "commit_hash" in (document := found.value):
                run, environment = _run(document), _environment(document)
                for benchmark, entry in mapping(document.get("results")).items():
                    row = _row(document, benchmark, entry)
                    read_row = partial(self._cases, benchmark, row, run, environment, found.line)
                    yield from or_diagnostic(read_row, benchmark, found.line)

    def _cases(
        self, benchmark: str, row: Mapping[str, Any], run: Facts, environment: Mapping[str, Setting], line: int
    ) -> Iterator[Record]:
        if not (values := sequence(row.get("result"))):
            yield Diagnostic(f"{benchmark}: it failed", line, failed_benchmark=benchmark, run=run)
            return
        if not (kind := self._metric(benchmark)):
            cause = f"only the {_CATALOGUE} of the results folder has their unit, and only for today's benchmarks"
            self.left_out.setdefault(f"{cause}. --unit gives it", []).append(benchmark)
            return
        axes = [[_ADDRESS.sub("", str(value)) for value in sequence(axis)] for axis in sequence(row.get("params"))]
        if math.prod(map(len, axes)) != len(values):
            raise Malformed("its results do not match its params")
        keys = sequence(mapping(self._catalogue.get(benchmark)).get("param_names"))
        # A hash of the benchmark's own code. asv does not compare results across a change of it either.
        version = {"version": (optional_name(row.get("version")) or "")[:8] or None}
        for index, (settings, value) in enumerate(zip(product(*axes), values, strict=True)):
            # The name is the one that --bench matches.
            title = f"{benchmark}({', '.join(settings)})" if settings else benchmark
            if value is None:
                yield Diagnostic(f"{title}: it failed", line, failed_benchmark=title, run=run)
            elif math.isnan(amount := number(value, "result")):
                self.left_out.setdefault("asv skipped them", []).append(benchmark)
            else:
                named = zip(map(str, keys), settings, strict=True) if len(keys) == len(settings) else ()
                params = {key: text.strip("'") for key, text in named} | {**environment, **version}
                yield Case(title, [_measured(*kind, amount, row, index)], params, line=line, run=run)

    def _metric(self, benchmark: str) -> tuple[Metric, float] | None:
        """The metric, and what to divide by."""
        described, prefix = mapping(self._catalogue.get(benchmark)), _KIND.search(benchmark)
        if metric := _METRICS.get(str(described.get("type") or (prefix and (prefix[1] or prefix[2]))).lower()):
            return metric, 1.0
        unit = optional_name(described.get("unit")) or self._unit
        return metric_of(None, unit) if unit else None


def _run(document: Mapping[str, Any]) -> Facts:
    """Its time is the commit's: asv measures old commits in any order, and the time places a run that git cannot."""
    machine = mapping(document.get("params"))
    return Facts(
        commit=optional_name(document.get("commit_hash")),
        time=moment_in_ms(document.get("date")),
        host=optional_name(machine.get("machine")),
        tags=scalars({key: machine.get(key) for key in _MACHINE_TAGS}),
    )


def _environment(document: Mapping[str, Any]) -> dict[str, Setting]:
    """A requirement without a version is installed in its newest, and one that is null is left out."""
    packages = {
        package: version or "any"
        for package, version in mapping(document.get("requirements")).items()
        if version is not None
    }
    # For an existing environment, asv gives the interpreter's path, which moves with the checkout.
    python = None if re.search(r"[/\\]", str(document.get("python"))) else document.get("python")
    return scalars({**packages, **mapping(document.get("env_vars")), "python": python})


def _row(document: Mapping[str, Any], benchmark: str, entry: object) -> Mapping[str, Any]:
    """A benchmark's columns. Version 1 of the format has an object or a bare value in place of the list."""
    if "result_columns" in document:
        return dict(zip(map(str, sequence(document["result_columns"])), sequence(entry), strict=False))
    row = entry if isinstance(entry, dict) else {"result": entry}
    result, version = row.get("result"), mapping(document.get("benchmark_version")).get(benchmark)
    return row | {"result": result if isinstance(result, list | None) else [result], "version": version}


def _measured(metric: Metric, divisor: float, value: float, row: Mapping[str, Any], index: int) -> Metric:
    def cell(column: str) -> object:
        return next(iter(sequence(row.get(column))[index:]), None)

    samples = [sample / divisor for sample in map(optional_number, sequence(cell("samples"))) if sample is not None]
    count = optional_count(cell("stats_repeat"))
    # All the samples give the same median, and an interval with it.
    median = None if samples and len(samples) == count else value / divisor
    return replace(metric, value=median, estimator="median" if count else None, n=count, samples=samples)


READER = Reader("asv", detect, read, members=members, cues=[_CUE])
