"""NVBench's `--json`. A state is one benchmark with one value of each axis, on one device."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from warehouse.readers.input.source import Source
from warehouse.readers.parsing import fields
from warehouse.readers.parsing.embedded_json import entries_of, json_objects
from warehouse.readers.records import Case, Diagnostic, Metric, Reader, Record

_CUES = ('"states"', '"axis_values"')
_FURTHER_METRICS = {
    "nv/cold/time/cpu/mean": "cpu_time",
    "nv/batch/time/gpu/mean": "batch_time",
    "nv/cold/bw/item_rate": "items_per_second",
    "nv/cold/bw/global/bytes_per_second": "bytes_per_second",
    "nv/cpu_only/bw/item_rate": "items_per_second",
    "nv/cpu_only/bw/global/bytes_per_second": "bytes_per_second",
}
_UNIT_OF_HINT = {"duration": "s", "item_rate": "items/s", "byte_rate": "B/s", "bytes": "B"}


def detect(source: Source) -> bool:
    return all(map(source.mentions, _CUES))


def read(source: Source) -> Iterator[Record]:
    without_unit: set[str] = set()
    for found in json_objects(source, ["states", "summaries"]):
        if isinstance(found, Diagnostic):
            yield found
            continue
        gpus = {str(gpu.get("id")): fields.optional_name(gpu.get("name")) for gpu in _objects(found.value, "devices")}
        for benchmark in map(fields.mapping, entries_of(found, "benchmarks", ["states"])):
            for state in _objects(benchmark, "states"):
                what = f"{benchmark.get('name')} [{state.get('name')}]"
                case = partial(_case, benchmark, state, gpus.get(str(state.get("device"))), without_unit, found.line)
                yield from fields.or_diagnostic(case, what, found.line)
    if without_unit:
        names = ", ".join(sorted(without_unit))
        yield Diagnostic(f"summaries whose hint gives no unit were left out ({len(without_unit)}): {names:.200}")


def _objects(parent: Mapping[str, Any], key: str) -> list[Mapping[str, Any]]:
    return list(map(fields.mapping, parent[key])) if isinstance(parent.get(key), list) else []


def _named_values(parent: Mapping[str, Any], key: str) -> dict[str, Any]:
    return {str(item.get("name")): item.get("value") for item in _objects(parent, key)}


def _case(
    benchmark: Mapping[str, Any], state: Mapping[str, Any], gpu: str | None, without_unit: set[str], line: int
) -> Iterator[Record]:
    name = fields.name(benchmark.get("name"), "name")
    if state.get("is_skipped"):
        # A benchmark that throws is recorded as skipped.
        reason = str(state.get("skip_reason"))
        failed = name if reason.startswith("Unexpected error") else None
        fate = "failed" if failed else "was skipped"
        yield Diagnostic(f"{name} [{state.get('name')}] {fate}: {reason:.200}", line, failed_benchmark=failed)
        return
    summaries = {str(summary.get("tag")): summary for summary in _objects(state, "summaries")}
    values = {tag: _named_values(summary, "data").get("value") for tag, summary in summaries.items()}
    kind, clock = ("nv/cpu_only", "cpu") if "nv/cpu_only/time/cpu/mean" in values else ("nv/cold", "gpu")
    time = f"{kind}/time/{clock}"
    mean = fields.number(values.get(f"{time}/mean"), f"{time}/mean")
    noise = fields.optional_number(values.get(f"{time}/stdev/relative"))
    count = fields.optional_count(values.get(f"{kind}/sample_size"))
    metrics = [Metric(value=mean, estimator="mean", stddev=noise and noise * mean, n=count)]
    for tag, summary in summaries.items():
        value, unit = fields.optional_number(values[tag]), _UNIT_OF_HINT.get(str(summary.get("hint")))
        if value is None or (tag.startswith("nv/") and tag not in _FURTHER_METRICS):
            continue
        if unit:
            metrics.append(Metric(_FURTHER_METRICS.get(tag, tag), unit, value, higher_is_better=unit.endswith("/s")))
        else:
            without_unit.add(tag)
    params = fields.scalars(_named_values(state, "axis_values"))
    if clock == "cpu":
        yield Case(name, metrics, params, line=line, accelerator="cpu")
    else:
        params["gpu_index"] = fields.optional_count(state.get("device"))
        yield Case(name, metrics, params, {"gpu": gpu}, line, accelerator="cuda")


READER = Reader("nvbench", detect, read, cues=_CUES)
