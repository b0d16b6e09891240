"""Gathers the entries of one run, repetitions and aggregates, into benchmarks."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from warehouse.readers.parsing.fields import Malformed, number, optional_count, optional_name, or_diagnostic, per_second
from warehouse.readers.records import Case, Diagnostic, Metric, Record

_SUFFIX = re.compile(r"(.+)_(mean|median|stddev|cv|BigO|RMS)", re.DOTALL)
_TIMES = {"real_time": "time", "cpu_time": "cpu_time"}
_BOOKKEEPING = {"family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads", "iterations"}
_COUNTER_UNITS = {"bytes_per_second": "B/s", "items_per_second": "items/s"}


@dataclass(frozen=True)
class Entry:
    fields: Mapping[str, Any]
    line: int
    # The counters that the console prints with /s. JSON does not say which are rates.
    rates: Collection[str] = ()


@dataclass
class _Benchmark:
    line: int
    rates: Collection[str]
    repetitions: list[Mapping[str, Any]] = field(default_factory=list)
    aggregates: dict[str, Mapping[str, Any]] = field(default_factory=dict)


def cases_of(entries: Sequence[Entry]) -> Iterator[Record]:
    names = Counter(optional_name(entry.fields.get("name")) for entry in entries)
    benchmarks: dict[tuple[str, str], _Benchmark] = {}
    failures = set()
    for entry in entries:
        fields = entry.fields
        name, aggregate = _identify(fields, names)
        if not name:
            yield Diagnostic("an entry has no name; skipped", entry.line)
        elif fields.get("error_occurred") or fields.get("skipped"):
            what = "it failed" if fields.get("error_occurred") else "it was skipped"
            message = (
                f"{name}: {what}: {fields.get('error_message') or fields.get('skip_message') or 'no reason given'}"
            )
            if message not in failures:
                failures.add(message)
                yield Diagnostic(message, entry.line, failed_benchmark=name if fields.get("error_occurred") else None)
        elif aggregate not in ("BigO", "RMS"):
            # Two families may have been registered under one name.
            family = f"{fields.get('family_index')}/{fields.get('per_family_instance_index')}"
            benchmark = benchmarks.setdefault((name, family), _Benchmark(entry.line, entry.rates))
            if aggregate:
                benchmark.aggregates[aggregate] = fields
            else:
                benchmark.repetitions.append(fields)
    for (name, _), benchmark in benchmarks.items():
        yield from or_diagnostic(partial(_case, name, benchmark), name, benchmark.line)


def _identify(fields: Mapping[str, Any], names: Counter[str | None]) -> tuple[str | None, str | None]:
    """The benchmark's name, and which aggregate the entry is, if it is one."""
    name, run_name = optional_name(fields.get("name")), optional_name(fields.get("run_name"))
    if fields.get("run_type") == "iteration":
        return run_name or name, None
    if aggregate := optional_name(fields.get("aggregate_name")):
        return run_name or (name and name.removesuffix(f"_{aggregate}")), aggregate
    # Old files have only the suffix, and a benchmark may be called BM_mean. Aggregates follow repetitions,
    # or else come with a deviation.
    if (parts := _SUFFIX.fullmatch(name or "")) and (
        parts[2] in ("BigO", "RMS")
        or names[parts[1]] > 1
        or (names[f"{parts[1]}_mean"] and names[f"{parts[1]}_stddev"])
    ):
        return parts[1], parts[2]
    return run_name or name, "other" if fields.get("run_type") == "aggregate" else None


def _case(name: str, benchmark: _Benchmark) -> Iterator[Case]:
    estimator = next((kind for kind in ("median", "mean") if kind in benchmark.aggregates), None)
    entries = benchmark.repetitions or ([benchmark.aggregates[estimator]] if estimator else [])
    if not entries:
        raise Malformed("it has neither repetitions nor a median or mean")
    counters = [
        key
        for key, value in entries[0].items()
        if isinstance(value, int | float) and not isinstance(value, bool) and key not in _BOOKKEEPING
    ]
    metrics = []
    for key in dict.fromkeys(["real_time", *sorted(counters)]):
        samples = [_value(entry, key) for entry in entries if key in entry or key == "real_time"]
        unit = "s" if key in _TIMES else _COUNTER_UNITS.get(key, "")
        metric = partial(Metric, _TIMES.get(key, key), unit, higher_is_better=key in benchmark.rates or _is_rate(key))
        if benchmark.repetitions:
            metrics.append(metric(samples=samples))
        else:
            deviation = benchmark.aggregates.get("stddev", {})
            stddev = _value(deviation, key) if key in deviation else None
            metrics.append(
                metric(samples[0], estimator, stddev=stddev, n=optional_count(entries[0].get("repetitions")))
            )
    yield Case(name, metrics, tags={"benchmark_label": optional_name(entries[0].get("label"))}, line=benchmark.line)


def _is_rate(counter: str) -> bool:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", counter).lower()
    if re.search(r"(^|[^a-z])(inv|inverse|inverted|miss|error|fail|failure|loss|drop)([^a-z]|$)", words):
        return False
    return bool(re.search(r"per_?sec|/s(ec)?$|flop_?s|throughput|bandwidth|(^|[^a-z])(rate|[fq]ps|iops)$", words))


def _value(entry: Mapping[str, Any], key: str) -> float:
    # The first versions had no time_unit and wrote nanoseconds.
    divisor = per_second(str(entry.get("time_unit", "ns")).strip().lower()) if key in _TIMES else 1
    if not divisor:
        raise Malformed("its time_unit is none of ns, us, ms and s")
    return number(entry.get(key), key) / divisor
