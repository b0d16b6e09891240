"""The log of TensorFlow Lite's and LiteRT's benchmark_model, from a shell or from logcat."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.fields import optional_number
from warehouse.readers.records import Case, Diagnostic, Metric, Reader, Record, Setting

_SUMMARY = "nference timings in us"
_CUES = (_SUMMARY, "Log parameter values verbosely")
_NUMBER = r"\d+(?:\.\d+)?(?:e[-+]\d+)?"
_TIMING = re.compile(rf"(Init|First inference|Warmup|Inference|no stats)(?: \(avg\))?: ({_NUMBER})")
_METRIC_OF_TIMING = {
    "Inference": "time",
    "no stats": "time",
    "Init": "init_time",
    "First inference": "first_inference_time",
    "Warmup": "warmup_time",
}
_STATISTICS = re.compile(rf"count=(\d{{1,15}}) (?:curr=(\d+)|first=.* avg=({_NUMBER}) std=(\d+))")
_MEMORY = re.compile(rf"\(MB\)(?:: init=\S+ overall=| via periodic monitoring: )({_NUMBER})")
_SETTING = re.compile(r"(?:^|: )\s*([A-Za-z][^:\[\]]{2,100}?) ?: ?\[(.*)\]\s*$")
# What to log, where to write and how long to measure.
_NO_SETTING = re.compile(
    r"^(?:log|min|max_(?:num_)?runs|report|print|list|memory)_|profil|output|file|dir|token|^graph$"
)
_DELEGATE = re.compile(r"[Aa]pplied (\w+) delegate|Though (\w+) delegate is explicitly applied")
_NODES = re.compile(r"Number of nodes executed: (\d+)")


@dataclass
class _Invocation:
    """What one run of the program has printed so far."""

    start: int | None = None
    model: str | None = None
    params: dict[str, Setting] = field(default_factory=dict)
    accelerator: str | None = None
    # The newest line of statistics: of the warm-up first, then of the runs that count.
    statistics: Metric | None = None
    line: int | None = None
    metrics: list[Metric] = field(default_factory=list)

    def records(self) -> Iterator[Record]:
        benchmark = self.model or "inference"
        if self.metrics:
            accelerator = self.accelerator or ("cpu" if self.model else None)
            yield Case(benchmark, self.metrics, self.params, line=self.line, accelerator=accelerator)
        elif self.start or self.line:
            cause = f"{benchmark}: it failed, or its output is cut off before the average of its inferences; skipped"
            yield Diagnostic(cause, self.line or self.start, failed_benchmark=benchmark)

    def take_timings(self, number: int, line: str, *, may_be_cut: bool) -> None:
        seconds = {_METRIC_OF_TIMING[name]: float(micros) / 1e6 for name, micros in _TIMING.findall(line)}
        time = Metric(value=seconds.pop("time", None), estimator="mean")
        is_confirmed = self.statistics is not None and self.statistics.value == time.value
        self.line = number
        if time.value is not None and (is_confirmed or not may_be_cut):
            self.metrics = [self.statistics if self.statistics and is_confirmed else time]
            self.metrics += [Metric(name, value=value) for name, value in seconds.items()]

    def take_setting(self, label: str, value: str) -> None:
        name = "_".join(re.findall("[a-z0-9]+", label.lower()))
        if name == "graph":
            self.model = PureWindowsPath(value).name or None
        elif value and not _NO_SETTING.search(name):
            self.params[name] = PureWindowsPath(value).name if name.endswith("path") else value


def read(source: Source) -> Iterator[Record]:
    run, is_in_profile = _Invocation(), False
    for number, line in source.lines(_CUES):
        setting = _SETTING.search(line) if ": [" in line or ":[" in line else None
        is_start = line.rstrip().endswith("STARTING!")
        # A log that was filtered, as with `logcat | grep`, lacks the first line of each run.
        if is_start or (run.line and (_SUMMARY in line or "Graph: [" in line or _CUES[1] in line)):
            yield from run.records()
            run = _Invocation(number if is_start else None)
        if _SUMMARY in line:
            run.take_timings(number, line, may_be_cut=number == source.unfinished_line)
        elif setting and not run.statistics and not run.line:
            if run.start or run.model or setting[1] in ("Graph", "Num threads"):
                run.take_setting(*setting.groups())
        elif (found := _STATISTICS.search(line)) and not run.line:
            mean = Metric(value=float(found[2] or found[3]) / 1e6, estimator="mean", n=int(found[1]))
            run.statistics = replace(mean, stddev=(optional_number(found[4]) or 0) / 1e6 or None)
        elif (found := _MEMORY.search(line)) and run.metrics:
            if number == source.unfinished_line and found.end() >= len(line) - 2:
                yield Diagnostic("the memory footprint may be cut off; left out", number)
            else:
                name = "peak_memory" if "periodic" in line else "memory"
                run.metrics.append(Metric(name, "B", float(found[1]) * 2**20))
        elif found := _DELEGATE.search(line):
            if found[2]:
                yield Diagnostic(f"{run.model}: the {found[2]} delegate took no part of the model", number)
            elif found[1].upper() != "XNNPACK":
                run.accelerator = found[1].lower()
        elif "Operator-wise Profiling Info" in line:
            is_in_profile = True
        elif is_in_profile and (found := _NODES.search(line)):
            is_in_profile = False
            yield Diagnostic(f"the profile of {found[1]} operators was left out", number)
    yield from run.records()


READER = Reader("tflite-benchmark-model", lambda source: True, read, backend="tflite", cues=_CUES)
