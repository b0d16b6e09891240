"""Puts a case's settings and numbers into the form that is stored."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import replace

from warehouse.readers.records import Metric, Setting


def canonical(settings: Mapping[str, Setting]) -> dict[str, str]:
    """Sorted keys, since DuckDB compares maps in order, and one spelling for each value."""
    return {key: _spell(value) for key, value in sorted(settings.items()) if value is not None}


def _spell(value: Setting) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return str(value)


def fault_in(metric: Metric) -> str | None:
    """Why the metric cannot be stored, if it cannot."""
    numbers = [*([] if metric.value is None else [metric.value]), *(metric.samples or [])]
    if not numbers:
        return f"{metric.name} has no value"
    for number in numbers:
        if not math.isfinite(number) or (number < 0 and metric.unit == "s"):
            return f"{metric.name} is {number}"
    return None


def completed(metric: Metric) -> Metric:
    """Fills in from the samples what the tool did not report."""
    samples = metric.samples
    if not samples:
        return replace(metric, samples=None, estimator=metric.estimator or "reported")
    stddev = metric.stddev
    if stddev is None and len(samples) > 1:
        mean = math.fsum(samples) / len(samples)
        stddev = math.hypot(*(sample - mean for sample in samples)) / math.sqrt(len(samples) - 1)
    metric = replace(metric, stddev=stddev, n=metric.n or len(samples))
    if metric.value is not None:
        return replace(metric, estimator=metric.estimator or "reported")
    low, high = median_interval(samples)
    return replace(metric, value=statistics.median(samples), estimator="median", low=low, high=high)


def median_interval(samples: Sequence[float]) -> tuple[float, float] | tuple[None, None]:
    """A distribution-free 95% interval from order statistics. It needs six samples."""
    n = len(samples)
    rank, tail = 0, 0.0
    while True:
        tail += math.exp(math.lgamma(n + 1) - math.lgamma(rank + 1) - math.lgamma(n - rank + 1) - n * math.log(2))
        if tail > 0.025:
            break
        rank += 1
    if rank == 0:
        return None, None
    ordered = sorted(samples)
    return ordered[rank - 1], ordered[n - rank]
