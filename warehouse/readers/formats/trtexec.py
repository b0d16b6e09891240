"""The times of TensorRT's trtexec: --exportTimes, and the summary on its console."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import PureWindowsPath
from typing import Any

from warehouse.readers.input.source import Source
from warehouse.readers.parsing import fields
from warehouse.readers.parsing.embedded_json import json_objects
from warehouse.readers.records import Case, Diagnostic, Metric, Reader, Record, Setting

_UNNAMED = "inference"
_JSON_CUE = '"computeMs"'
_CONSOLE_CUES = ("GPU Compute", "TensorRT.trtexec", "[I] Throughput: ")
_METRIC_OF_KEY = {
    "computeMs": "time",
    "latencyMs": "latency",
    "h2dMs": "h2d_time",
    "d2hMs": "d2h_time",
    "endToEndMs": "end_to_end_time",
}
_METRIC_OF_TITLE = {
    "GPU Compute Time": "time",
    "Latency": "latency",
    "H2D Latency": "h2d_time",
    "D2H Latency": "d2h_time",
    "End-to-End Host Latency": "end_to_end_time",
    "Enqueue Time": "enqueue_time",
    # TensorRT 7 has these on lines of their own, with a line for each statistic below.
    "GPU Compute": "time",
    "Host Latency": "latency",
}
_NUMBER = r"\d+(?:\.\d+)?(?:e[-+]\d+)?"
_TITLE = re.compile(rf"(?:^|\] )\s*({'|'.join(_METRIC_OF_TITLE)})(?:: min =|\s*$)")
_MEDIAN = re.compile(rf"median(?: =|:) ({_NUMBER}) ?ms")
_P99 = re.compile(rf"percentile\(99%\) = ({_NUMBER}) ms")
_THROUGHPUT = re.compile(rf"[Tt]hroughput: ({_NUMBER}) qps")
_QUERIES = re.compile(r"Timing trace has (\d{1,15}) queries")
_GPU = re.compile(r"Selected Device: (.+)")
_BANNER = re.compile(r"&&&& (RUNNING|PASSED|FAILED) TensorRT\.trtexec(?: \[TensorRT v(\d+)\])?")
_FLAG = re.compile(r"""\s--(\w+)(?:=("[^"]*"|\S+))?""")
_MODEL_FLAGS = ("onnx", "loadEngine", "uff", "deploy")
# Flags that say where files are, what to print and how long to measure.
_NO_SETTING = re.compile(
    r"(?:export|dump|save|load).*|.*(?:File|Dir|[Pp]lugins.*)|onnx|uff|deploy|model|calib|tempdir|device|verbose"
    r"|duration|iterations|warmUp|avgRuns|percentile|separateProfileRun|profilingVerbosity"
)


def detect(source: Source) -> bool:
    return source.mentions(_JSON_CUE) or any(
        _TITLE.search(line) or "[I] Throughput: " in line or "&&&& FAILED" in line
        for line in source.lines_with(_CONSOLE_CUES)
    )


def read(source: Source) -> Iterator[Record]:
    if source.mentions(_JSON_CUE):
        yield from _exported(source)
    if source.mentions(*_CONSOLE_CUES):
        yield from _printed(source)


def _exported(source: Source) -> Iterator[Record]:
    traces: list[tuple[int, list[Mapping[str, Any]]]] = []
    last_start = 0.0
    for found in json_objects(source, ["startEnqMs", "computeMs"], near=[_JSON_CUE]):
        if isinstance(found, Diagnostic):
            yield found
        elif "computeMs" in found.value:
            start = fields.optional_number(found.value.get("startComputeMs")) or last_start
            # Where one file was appended to another, the clock starts again. Parallel streams only overlap.
            if not traces or start < last_start / 2 - 1:
                traces.append((found.line, []))
            traces[-1][1].append(found.value)
            last_start = start
    for line, queries in traces:
        yield from fields.or_diagnostic(partial(_exported_case, queries, line), "trtexec's times", line)


def _exported_case(queries: list[Mapping[str, Any]], line: int) -> Iterator[Case]:
    metrics = []
    for key, name in _METRIC_OF_KEY.items():
        samples = [fields.number(query.get(key), key) / 1000 for query in queries if key in query]
        # Transfers take no time with --noDataTransfers.
        if any(samples) or name == "time":
            metrics.append(Metric(name, samples=samples))
    yield Case(_UNNAMED, metrics, line=line, accelerator="cuda")


@dataclass
class _Invocation:
    """What one run of trtexec has printed so far."""

    line: int | None = None
    banner: str = ""
    outcome: str | None = None
    queries: int | None = None
    tags: dict[str, Setting] = field(default_factory=dict)
    metrics: dict[str, Metric] = field(default_factory=dict)

    def records(self) -> Iterator[Record]:
        flags = {name: value.strip("\"'") or True for name, value in _FLAG.findall(self.banner)}
        paths = (str(flags[flag]) for flag in _MODEL_FLAGS if flag in flags)
        benchmark = PureWindowsPath(next(paths, "")).name or _UNNAMED
        params = {name: value for name, value in flags.items() if not _NO_SETTING.fullmatch(name)}
        if self.outcome == "FAILED":
            yield Diagnostic(f"{benchmark}: trtexec failed", self.line, failed_benchmark=benchmark)
        elif "time" in self.metrics:
            metrics = sorted(self.metrics.values(), key=lambda metric: metric.name != "time")
            yield Case(benchmark, metrics, params, self.tags, self.line, accelerator="cuda")
        elif self.metrics or self.outcome == "RUNNING":
            cause = f"{benchmark}: the output is cut off before the median of GPU Compute Time; skipped"
            yield Diagnostic(cause, self.line, failed_benchmark=benchmark)


def _printed(source: Source) -> Iterator[Record]:
    run, title = _Invocation(), None
    for number, line in source.lines(_CONSOLE_CUES):
        if banner := _BANNER.search(line):
            if banner[1] == "RUNNING":
                yield from run.records()
                run = _Invocation()
            # The last line repeats the command, which serves where only the end was pasted.
            run.line, run.banner, run.outcome = run.line or number, run.banner or line, banner[1]
            run.tags.setdefault("tensorrt", banner[2])
            if banner[1] != "RUNNING":
                yield from run.records()
                run = _Invocation()
            continue
        if heading := _TITLE.search(line):
            title = _METRIC_OF_TITLE[heading[1]]
        queries, gpu = _QUERIES.search(line), _GPU.search(line)
        metrics = list(_metrics_in(line, title, run.queries))
        if (run.metrics and (queries or gpu)) or any(metric.name in run.metrics for metric in metrics):
            # Summaries that were pasted one after another, without their commands.
            yield from run.records()
            run, metrics = _Invocation(), list(_metrics_in(line, title, None))
        if metrics:
            run.line, title = run.line or number, None
            run.metrics |= {metric.name: metric for metric in metrics}
        elif queries:
            run.queries = int(queries[1])
        elif gpu:
            run.tags["gpu"] = gpu[1].strip()
    yield from run.records()


def _metrics_in(line: str, title: str | None, queries: int | None) -> Iterator[Metric]:
    # TensorRT 7 prints a throughput of 0 for an explicit batch.
    if (rate := _THROUGHPUT.search(line)) and float(rate[1]):
        yield Metric("throughput", "queries/s", float(rate[1]), higher_is_better=True)
    if title and (median := _MEDIAN.search(line)) and (float(median[1]) or title == "time"):
        yield Metric(title, value=float(median[1]) / 1000, estimator="median", n=queries)
        if title in ("time", "latency") and (tail := _P99.search(line)):
            yield Metric(f"{title}_p99", value=float(tail[1]) / 1000, estimator="p99")


READER = Reader("trtexec", detect, read, cues=(_JSON_CUE, *_CONSOLE_CUES))
