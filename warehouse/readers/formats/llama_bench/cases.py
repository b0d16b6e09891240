"""Makes a case of one result, spelt alike whichever form it was printed in."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from warehouse.readers.formats.llama_bench.privacy import Withholder, is_private
from warehouse.readers.parsing.fields import Malformed, moment, numbers, optional_count
from warehouse.readers.parsing.ggml_devices import kind_of
from warehouse.readers.parsing.numerals import written_number
from warehouse.readers.records import Case, Diagnostic, Metric, Record, Setting
from warehouse.readers.values import spelt

TEST = re.compile(
    r"(?=pp|tg)(?:pp ?(\d{1,9}))?(?: ?\+ ?)?(?:tg ?(\d{1,9}))?(?: ?@ ?(?:d|pp) ?(\d{1,9}))?", re.IGNORECASE
)

# Before the field `backends`, each had a flag, and markdown named the first that was set.
_FLAGS = {"cuda": "CUDA", "opencl": "OpenCL", "vulkan": "Vulkan", "kompute": "Kompute", "metal": "Metal"}
_FLAGS |= {"sycl": "SYCL", "gpu_blas": "GPU BLAS", "blas": "BLAS"}
_MEASURED = ("avg_ts", "stddev_ts", "stdev_ts", "avg_ns", "stddev_ns", "samples_ts", "samples_ns")
_CIRCUMSTANCES = ("build_commit", "build_number", "backends", "gpu_info", "test_time", "rpc", *_FLAGS)
_NEVER_KEPT = ("cpu_info", "model_filename")
_NOT_SETTINGS = {"test", "n_prompt", "n_gen", "n_depth", *_MEASURED, *_CIRCUMSTANCES, *_NEVER_KEPT}
_MISALIGNED_BUILDS = range(5212, 5221)

# llama-bench writes fractions with two or six decimals, so groups of three are a spreadsheet's thousands.
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[., ]\d{3})+")
_DECIMAL = re.compile(r"-?\d{1,15}(?:[.,]\d+|(?:[.,]\d+)?E[-+]\d+)")
_SWITCH = {"true": "1", "on": "1", "false": "0", "off": "0"}
_AMOUNT = re.compile(r"([\d.,]+) ?([A-Za-z]+)")
# Markdown takes the second unit from its size on.
_UNITS: dict[str, dict[str, float]] = {
    "model_size": {"MiB": 2**20, "GiB": 2**30},
    "model_n_params": {"M": 1e6, "B": 1e9},
}


@dataclass(frozen=True)
class Printed:
    """One result, its fields named as in llama-bench's JSON."""

    fields: dict[str, Any]
    line: int


def case_of(printed: Printed, withholder: Withholder) -> Iterator[Record]:
    fields = printed.fields
    benchmark, tokens = _test(fields, withholder)
    if fields.get("model_type") == "":
        raise Malformed("it names no model")
    metrics = list(_metrics(fields))
    if optional_count(fields.get("build_number")) in _MISALIGNED_BUILDS and "avg_ns" in fields:
        raise Malformed("builds 5212 to 5220 print values under the wrong field names")
    params: dict[str, Setting] = dict(tokens)
    for name, value in fields.items():
        if name not in _NOT_SETTINGS and value not in (None, ""):
            text = withholder.public(name, setting(name, value))
            params[withholder.public("column", name)] = text
    if "test" in fields and not tokens:
        yield Diagnostic("this test is neither ppN nor tgN; read under its name", printed.line)
    backends = withholder.public("backends", _backends(fields)) or None
    time = moment(fields.get("test_time"))
    tags: dict[str, Setting] = {
        "backends": backends,
        "gpu": _gpus(fields.get("gpu_info"), str(fields.get("cpu_info"))),
        "build": build[0] if (build := re.fullmatch(r"\w{1,64}", str(fields.get("build_commit") or ""))) else None,
        "build_number": optional_count(fields.get("build_number")),
        "test_time": time.strftime("%Y-%m-%dT%H:%M:%SZ") if time else None,
        "model_bytes": optional_count(fields.get("model_size")),
        "model_parameters": optional_count(fields.get("model_n_params")),
    }
    yield Case(benchmark, metrics, params, tags, printed.line, accelerator=backends and kind_of(backends))


def _test(fields: Mapping[str, Any], withholder: Withholder) -> tuple[str, dict[str, int]]:
    # In the ik_llama.cpp fork only `test` tells tg64@pp128, which is tg64 at depth 128, from pp128+tg64.
    name = str(fields.get("test") or "")
    if spelling := TEST.fullmatch(name):
        prompt, generated, depth = (int(count or 0) for count in spelling.groups())
    elif name and "n_prompt" not in fields:
        return withholder.public("test", name), {}
    else:
        prompt, generated, depth = (_tokens(fields, field) for field in ("n_prompt", "n_gen", "n_depth"))
    if not prompt and not generated:
        raise Malformed("it names no test")
    parts = [f"pp{prompt}"] * bool(prompt) + [f"tg{generated}"] * bool(generated)
    name = "+".join(parts) + (f" @ d{depth}" if depth else "")
    return name, {"n_prompt": prompt, "n_gen": generated, "n_depth": depth}


def _tokens(fields: Mapping[str, Any], field: str) -> int:
    count = optional_count(setting(field, fields.get(field, 0)))
    if count is None or count < 0:
        raise Malformed(f"{field} is not a count")
    return count


def _metrics(fields: Mapping[str, Any]) -> Iterator[Metric]:
    speed = written_number(fields.get("avg_ts"), "t/s (avg_ts)")
    rates, nanoseconds = (numbers(fields.get(key) or [], key) for key in ("samples_ts", "samples_ns"))
    # One repetition prints a deviation of 0, which means unknown.
    deviation = _optional(fields.get("stddev_ts", fields.get("stdev_ts"))) or None
    yield Metric("tokens_per_second", "tok/s", speed, "mean", stddev=deviation, samples=rates, higher_is_better=True)
    if mean := _optional(fields.get("avg_ns")):
        # stddev_ns can overflow, so samples are preferred.
        deviation = None if nanoseconds else (_optional(fields.get("stddev_ns")) or 0) / 1e9 or None
        yield Metric(value=mean / 1e9, estimator="mean", stddev=deviation, samples=[ns / 1e9 for ns in nanoseconds])


def _optional(value: object) -> float | None:
    try:
        return written_number(value, "")
    except Malformed:
        return None


def setting(name: str, value: object) -> str:
    """Switches are 0 and 1, and sizes are rounded, since markdown has nothing else."""
    text = spelt(value).strip() if isinstance(value, str | int | float) else json.dumps(value, sort_keys=True)
    if isinstance(value, str) and _GROUPED.fullmatch(text):
        text = re.sub(r"\D", "", text)
    if name in _UNITS and (exact := amount(name, text)) is not None:
        small, large = _UNITS[name].items()
        written = _AMOUNT.fullmatch(text)
        unit, scale = small if exact < large[1] or (written and written[2] == small[0]) else large
        return f"{exact / scale:.2f} {unit}"
    # The fork's `ser` is a pair of numbers.
    if _DECIMAL.fullmatch(text) and name != "ser":
        text = spelt(float(text.replace(",", ".")))
    if name == "flash_attn" and text.lower() in ("-1", "auto"):
        return "auto"
    return _SWITCH.get(text.lower(), text)


def amount(name: str, text: str) -> float | None:
    """The bytes of a model_size or the count of a model_n_params, with or without a unit."""
    if (written := _AMOUNT.fullmatch(text)) and written[2] in _UNITS[name]:
        count = _optional(written[1])
        return None if count is None else count * _UNITS[name][written[2]]
    return _optional(text)


def _backends(fields: Mapping[str, Any]) -> str:
    if "backends" in fields or not any(flag in fields for flag in _FLAGS):
        return str(fields.get("backends") or "").strip()

    def is_set(flag: str) -> bool:
        return setting(flag, fields.get(flag, 0)) == "1"

    return next((name for flag, name in _FLAGS.items() if is_set(flag)), "CPU") + "+RPC" * is_set("rpc")


def _gpus(descriptions: object, cpu_info: str) -> str | None:
    """Integrated GPUs can go by the CPU's name, and RPC devices go by their address. Apple's have no other name."""
    cpus = {name.strip() for name in cpu_info.split(", ") if not name.startswith("Apple")}
    names = map(str.strip, descriptions.split(", ") if isinstance(descriptions, str) else [])
    return ", ".join(name for name in names if name and name not in cpus and not is_private(name)) or None


def named_fields(case: Case) -> dict[str, object]:
    """What people ask of a result first, as typed values. The view `llama_bench` has the same."""
    params, speed = case.params, case.metrics[0]
    size, parameters = (amount(name, str(params.get(name))) for name in _UNITS)
    flash_attn = params.get("flash_attn")
    return {
        "test": case.benchmark,
        **{name: optional_count(params.get(name)) for name in ("n_prompt", "n_gen", "n_depth")},
        "tps": speed.value,
        "stdev": speed.stddev,
        "backend": case.tags.get("backends"),
        "n_gpu_layers": optional_count(params.get("n_gpu_layers")),
        "model_type": params.get("model_type"),
        "size_gib": size and round(size / 2**30, 5),
        "params_b": parameters and round(parameters / 1e9, 5),
        "n_threads": optional_count(params.get("n_threads")),
        "flash_attn": flash_attn == "1" if flash_attn in ("0", "1") else flash_attn,
        "type_k": params.get("type_k"),
        "gpu_name": case.tags.get("gpu"),
        "build": case.tags.get("build"),
    }
