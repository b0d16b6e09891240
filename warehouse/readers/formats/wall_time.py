"""What a flow's stopwatch prints for `format = "wall-time"`: a line a sample, among the command's own output."""

import json
from collections.abc import Iterator

from warehouse.readers.input.source import Source
from warehouse.readers.records import Case, Diagnostic, Metric, Reader, Record

MARK = "benchhouse-wall-time {"


def detect(source: Source) -> bool:
    return source.mentions(MARK)


def read(source: Source) -> Iterator[Record]:
    samples: dict[str, list[tuple[float, float | None, float | None]]] = {}
    for number, line in source.lines([MARK]):
        if MARK not in line:
            continue
        try:
            sample = json.loads(line[line.index(MARK) + len(MARK) - 1 :])
            seconds = float(sample["seconds"]) if "seconds" in sample else (sample["to_ns"] - sample["from_ns"]) / 1e9
            cpu, peak = (
                None if sample.get(key) is None else float(sample[key]) for key in ("cpu_seconds", "peak_bytes")
            )
            samples.setdefault(str(sample["benchmark"]), []).append((seconds, cpu, peak))
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            yield Diagnostic("a wall-time sample is cut off or garbled; skipped", number)
    for benchmark, rows in samples.items():
        metrics = [Metric(samples=[seconds for seconds, _, _ in rows])]
        if cpu_times := [cpu for _, cpu, _ in rows if cpu is not None]:
            metrics.append(Metric("cpu_time", samples=cpu_times))
        if peaks := [peak for _, _, peak in rows if peak is not None]:
            metrics.append(Metric("peak_memory", "B", max(peaks), "max", samples=peaks))
        yield Case(benchmark, metrics)


READER = Reader("wall-time", detect, read, cues=[MARK])
