"""PyTorch results JSON: {"device", "version", "benchmarks": [{"name", "n_points", "mean_time_ms"}]}."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from warehouse.readers.input.source import Source
from warehouse.readers.parsing import fields
from warehouse.readers.parsing.embedded_json import entries_of, json_objects
from warehouse.readers.records import Case, Diagnostic, Facts, Metric, Reader, Record, Setting

_TIMES = ("mean_time_ms", "samples_ms")
_OWN_KEYS = {"name", "n_points", "device", "std_time_ms", *_TIMES}
# What was measured differs from run to run, and as a param it would make each run a series of its own.
_MEASURED = re.compile(
    r"(?<![a-z])(times?|timestamp|date|[mnu]?s|secs?|seconds|elapsed|duration|latency|throughput|[a-z]?flops|mean|avg"
    r"|median|std|stddev|p\d\d|iters?|iterations|runs|reps|repeats|samples|mem|memory|rss|bytes|[kmg]b)(?![a-z])"
)
_DEVICE_KINDS = {
    "cuda": r"cuda|nvidia(?!.* cpu)|geforce|[rg]tx|tesla|quadro|[abhlv][124]\d\d?s?|t4",
    "rocm": r"rocm|hip|instinct|mi\d{3}\w?|radeon rx",
    "metal": r"mps|metal|apple .*gpu",
    "ascend": r"npu|ascend\w*",
    "xpu": r"xpu",
    "xla": r"xla|tpu",
    "cpu": r"cpu|xeon|epyc|ryzen|core|apple|x86_64|amd64|arm|arm64|aarch64",
}


def detect(source: Source) -> bool:
    return source.mentions('"benchmarks"')


def read(source: Source) -> Iterator[Record]:
    for found in json_objects(source, _TIMES):
        if isinstance(found, Diagnostic):
            yield found
            continue
        if not (entries := entries_of(found, "benchmarks", _TIMES)):
            continue
        document = found.value if "benchmarks" in found.value else _salvaged(source)
        if (text := fields.optional_name(document.get("device"))) and not _is_understood(text):
            yield Diagnostic(f"the kind of device {text!r} is not known; --device gives it", found.line)
        for position, entry in enumerate(map(fields.mapping, entries), start=1):
            what = fields.optional_name(entry.get("name")) or f"benchmark {position}"
            yield from fields.or_diagnostic(partial(_case, entry, document, found.line), what, found.line)


def _salvaged(source: Source) -> dict[str, str]:
    """What a damaged document still says about all of its entries."""
    found = (re.search(rf'"({key})"\s*:\s*"([^"]*)"', source.head) for key in ("device", "version"))
    return {pair[1]: pair[2] for pair in found if pair}


def _case(entry: Mapping[str, Any], document: Mapping[str, Any], line: int) -> Iterator[Record]:
    benchmark = fields.name(entry.get("name"), "name")
    time = _time(entry)
    size = fields.optional_count(entry.get("n_points") or 0)
    if size is None or size < 0:
        raise fields.Malformed("n_points is not a count")
    extras = {key: value for key, value in fields.scalars(entry).items() if key not in _OWN_KEYS}
    settings = {key: value for key, value in extras.items() if _is_setting(key, value)}
    params = {**fields.scalars(document.get("params")), **settings, **fields.scalars(entry.get("params"))}
    tags = {key: value for key, value in extras.items() if key not in params}

    device_text = fields.optional_name(entry.get("device")) or fields.optional_name(document.get("device"))
    device = _device_kind(device_text or "")
    # An entry's own device of no known kind must still tell it from the others.
    accelerator = device or fields.optional_name(entry.get("device"))
    about_run = {"torch": fields.scalars(document).get("version"), "device_name": device_text}
    run = Facts(backend="pytorch", device=device, tags=about_run)
    yield Case(benchmark, [time], {"n_points": size or None, **params}, tags, line, run, accelerator)


def _time(entry: Mapping[str, Any]) -> Metric:
    samples = [sample / 1000 for sample in fields.numbers(entry.get("samples_ms") or [], "samples_ms")]
    mean = fields.number(entry.get("mean_time_ms") or 0, "mean_time_ms") / 1000
    if mean == 0 and not samples:
        raise fields.Malformed("mean_time_ms is missing or 0")
    stddev = None if samples else fields.optional_number(entry.get("std_time_ms"))
    return Metric(value=mean or None, estimator="mean", stddev=stddev and stddev / 1000, samples=samples)


def _is_setting(key: str, value: Setting) -> bool:
    return not isinstance(value, float) and not _MEASURED.search(key.lower())


def _is_understood(device_text: str) -> bool:
    return device_text.lower() in ("unknown", "n/a") or _device_kind(device_text) is not None


def _device_kind(text: str) -> str | None:
    kinds = (kind for kind, words in _DEVICE_KINDS.items() if re.search(rf"\b({words})\b", text, re.IGNORECASE))
    # PyTorch calls a GPU cuda unless it says otherwise.
    return next(kinds, "cuda" if "gpu" in text.lower() else None)


READER = Reader("pytorch", detect, read, cues=[f'"{key}"' for key in _TIMES])
