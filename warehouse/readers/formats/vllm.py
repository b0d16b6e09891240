"""What `vllm bench serve` and benchmark_serving.py write with --save-result or --append-result."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from warehouse.readers.input.source import Source
from warehouse.readers.parsing import fields
from warehouse.readers.parsing.embedded_json import json_objects
from warehouse.readers.records import Case, Diagnostic, Facts, Metric, Reader, Record, Setting

_SIGN = "request_throughput"
_CUES = (f'"{_SIGN}"', '"completed"', '"total_input_tokens"')
_RATES = {
    "output_throughput": "tok/s",
    _SIGN: "req/s",
    "total_token_throughput": "tok/s",
    "request_goodput": "req/s",
    # Some versions have a stray colon here.
    "request_goodput:": "req/s",
}
_LATENCY = re.compile(r"(mean|median|std|p[\d.]+)_(\w+)_ms")
_NUMERIC_SETTING = re.compile(
    r"num_prompts|request_rate|burstiness|max_concurrency|best_of|use_beam_search|ramp_up_\w+|random_\w+"
)
_MEASURED = re.compile(
    r"duration|completed|failed|total_\w+_tokens|max_concurrent_requests|max_output_tokens_per_s|rtfx"
)
# --metadata adds text under any name. Text that differs from run to run would make each run a series of its own.
_CIRCUMSTANCE = re.compile(
    r"(?<![a-z])(?:version|commit|sha|hash|branch|build|image|date|time(?:stamp)?|id|run|host(?:name)?|url|path|dir)"
    r"(?![a-z])"
)


def detect(source: Source) -> bool:
    return all(map(source.mentions, _CUES))


def read(source: Source) -> Iterator[Record]:
    times = []
    for found in json_objects(source, [_SIGN, "num_prompts"]):
        if isinstance(found, Diagnostic):
            yield found
            continue
        for result in _results_in(found.value):
            yield from fields.or_diagnostic(partial(_case, result, found.line), "vLLM result", found.line)
            times.append(fields.moment(str(result.get("date")).replace("-", "T", 1)))
    yield Facts(time=min(filter(None, times), default=None))


def _results_in(value: object) -> Iterator[Mapping[str, Any]]:
    """Scripts wrap the results in objects of their own."""
    if isinstance(value, dict) and _SIGN in value:
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _results_in(item)


def _case(result: Mapping[str, Any], line: int) -> Iterator[Record]:
    model = fields.optional_name(result.get("model_id")) or "serving"
    benchmark = (PurePosixPath(model).name or model) if model.startswith(("/", "~", ".")) else model
    completed = fields.number(result.get("completed"), "completed")
    missing = (fields.optional_count(result.get("num_prompts")) or 0) - (fields.optional_count(completed) or 0)
    failed = fields.optional_count(result.get("failed")) or max(missing, 0)
    if failed or not completed > 0:
        cause = f"{benchmark}: {failed or 'all'} of its requests failed, so it gets no verdict"
        yield Diagnostic(cause, line, failed_benchmark=benchmark)
    if not completed > 0:
        return
    params: dict[str, Setting] = {}
    tags: dict[str, Setting] = {"failed_runs": failed or None}
    for key, value in fields.scalars(result).items():
        if key in _RATES or _LATENCY.fullmatch(key):
            continue
        if _NUMERIC_SETTING.fullmatch(key):
            params[key] = value if (number := fields.optional_number(value)) is None else number
        elif isinstance(value, str) and not _CIRCUMSTANCE.search(key.lower()) and not _MEASURED.fullmatch(key):
            params[key] = value
        else:
            tags[key] = value
    # The file has no prompt length. Its mean is rounded, since tokenizers differ by a token or two.
    if tokens := fields.optional_count(result.get("total_input_tokens")):
        params.setdefault("input_len", float(f"{tokens / completed:.2g}"))
    rates = list(_rates(result))
    latencies = sorted(_latencies(result), key=lambda metric: (metric.name != "ttft", metric.name))
    # At a set request rate, throughput only repeats that rate. Without one, latency is mostly time in the queue.
    is_paced = (fields.optional_number(result.get("request_rate")) or float("inf")) < float("inf")
    yield Case(benchmark, latencies + rates if is_paced else rates + latencies, params, tags, line)


def _rates(result: Mapping[str, Any]) -> Iterator[Metric]:
    for key, unit in _RATES.items():
        if result.get(key) is not None:
            yield Metric(key.rstrip(":"), unit, fields.number(result[key], key), higher_is_better=True)


def _latencies(result: Mapping[str, Any]) -> Iterator[Metric]:
    for key, value in result.items():
        if (found := _LATENCY.fullmatch(key)) and found[1] != "std" and value is not None:
            estimator, name = found.groups()
            seconds = fields.number(value, key) / 1000
            if estimator == "mean":
                deviation = fields.optional_number(result.get(f"std_{name}_ms"))
                yield Metric(name, value=seconds, estimator="mean", stddev=deviation and deviation / 1000)
            else:
                yield Metric(f"{name}_{estimator}", value=seconds, estimator=estimator)


READER = Reader("vllm", detect, read, cues=_CUES)
