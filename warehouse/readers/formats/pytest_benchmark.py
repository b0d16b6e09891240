"""pytest-benchmark's JSON, from --benchmark-json or a saved run."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.embedded_json import JsonObject, entries_of, json_objects
from warehouse.readers.parsing.fields import (
    mapping,
    moment,
    name,
    number,
    optional_count,
    optional_name,
    optional_number,
    or_diagnostic,
    scalars,
)
from warehouse.readers.records import Case, Diagnostic, Facts, Metric, Reader, Record

# How the plug-in writes an object that JSON cannot hold. It has an address, which differs in every run.
_UNSERIALIZABLE = "UNSERIALIZABLE["


def detect(source: Source) -> bool:
    return source.mentions('"stats"')


def read(source: Source) -> Iterator[Record]:
    for found in json_objects(source, ["fullname", "machine_info"]):
        if not isinstance(found, JsonObject):
            yield found
        elif found.key in ("machine_info", "commit_info"):
            yield _facts({found.key: found.value})
        elif entries := entries_of(found, "benchmarks", ["fullname"]):
            yield _facts(found.value)
            for place, entry in enumerate(entries, 1):
                yield from or_diagnostic(partial(_case, mapping(entry), found.line), f"benchmark {place}", found.line)


def _facts(document: Mapping[str, Any]) -> Facts:
    machine, commit = mapping(document.get("machine_info")), mapping(document.get("commit_info"))
    cpu = mapping(machine.get("cpu"))
    # Outside a repository the id is a word, and without a branch the name is a remark in brackets.
    sha = re.fullmatch(r"[0-9a-f]{7,64}", str(commit.get("id")))
    branch = optional_name(commit.get("branch"))
    tags = {
        "python": machine.get("python_version"),
        "os": machine.get("system"),
        "cpu": cpu.get("brand_raw") or cpu.get("brand"),
        "pytest_benchmark": document.get("version"),
    }
    return Facts(
        commit=sha[0] if sha else None,
        time=moment(document.get("datetime")),
        host=optional_name(machine.get("node")),
        branch=None if branch and branch.startswith("(") else branch,
        dirty=commit.get("dirty"),
        tags=scalars(tags),
    )


def _case(entry: Mapping[str, Any], line: int) -> Iterator[Record]:
    benchmark, stats = name(entry.get("fullname"), "fullname"), mapping(entry.get("stats"))
    median, rounds = number(stats.get("median"), "stats.median"), optional_count(stats.get("rounds"))
    data = stats.get("data")
    samples = [sample for sample in map(optional_number, data if isinstance(data, list) else []) if sample is not None]
    is_whole = len(samples) == rounds
    if data and not is_whole:
        yield Diagnostic(f"{benchmark}: stats.data has {len(samples)} values for {rounds} rounds", line)
    # All the samples give the same median, and an interval with it.
    time = Metric(
        value=None if is_whole else median,
        estimator="median",
        stddev=optional_number(stats.get("stddev")) if rounds != 1 else None,
        n=rounds,
        samples=samples,
    )
    params = {key: value for key, value in scalars(entry.get("params")).items() if _UNSERIALIZABLE not in str(value)}
    tags = {"group": entry.get("group"), "timer": mapping(entry.get("options")).get("timer")}
    yield Case(benchmark, [time], params, scalars(entry.get("extra_info")) | scalars(tags), line)


READER = Reader("pytest-benchmark", detect, read, cues=['"fullname"'])
