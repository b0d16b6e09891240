"""Puts a case's settings and numbers into the form that is stored."""

import math
import statistics
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace

from warehouse.decoding import storable
from warehouse.readers.input.limits import LARGEST_NUMBER
from warehouse.readers.records import Case, Metric, Setting


def canonical(settings: Mapping[str, Setting]) -> dict[str, str]:
    """The settings as stored: sorted, since DuckDB compares maps in order, with one spelling for each value."""
    if not settings:
        return {}
    return {composed(key): spelt(value) for key, value in sorted(settings.items()) if value is not None}


def composed(text: str) -> str:
    """One spelling for é, which macOS writes as two characters."""
    return text if text.isascii() else unicodedata.normalize("NFC", storable(text))


def spelt(value: Setting) -> str:
    if isinstance(value, str):
        return composed(value)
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
        if not abs(number) < LARGEST_NUMBER or (number < 0 and is_never_negative(metric.unit)):
            return f"{metric.name} is {number:g}" if isinstance(number, float) else f"{metric.name} is out of range"
    return None


def is_never_negative(unit: str) -> bool:
    return unit == "s" or unit.endswith("/s")


def completed(metric: Metric) -> Metric:
    """Fills in from the samples what the tool did not report, and leaves out figures that cannot be true."""
    samples = [float(sample) for sample in metric.samples or ()] or None
    value, low, high, stddev = map(_finite, (metric.value, metric.low, metric.high, metric.stddev))
    estimator = metric.estimator or "reported"
    if samples and stddev is None and len(samples) > 1:
        mean = math.fsum(samples) / len(samples)
        stddev = math.hypot(*(sample - mean for sample in samples)) / math.sqrt(len(samples) - 1)
    if samples and value is None:
        value, estimator = statistics.median(samples), "median"
        low, high = _median_interval(samples)
    if low is None or high is None or low > high:
        low = high = None
    return Metric(
        name=composed(metric.name),
        unit=composed(metric.unit),
        value=value,
        estimator=storable(estimator),
        low=low,
        high=high,
        stddev=stddev if stddev is not None and stddev >= 0 else None,
        n=int(metric.n) if metric.n and 0 < metric.n < 2**63 else len(samples or ()) or None,
        samples=samples,
        higher_is_better=bool(metric.higher_is_better),
    )


def completed_case(case: Case) -> Case:
    return replace(case, metrics=list(map(completed, case.metrics)))


def _finite(number: float | None) -> float | None:
    return float(number) if number is not None and abs(number) < LARGEST_NUMBER else None


def _median_interval(samples: Sequence[float]) -> tuple[float, float] | tuple[None, None]:
    if not (rank := interval_rank(len(samples))):
        return None, None
    ordered = sorted(samples)
    return ordered[rank - 1], ordered[-rank]


def interval_rank(n: int) -> int:
    """Which sample from each end bounds a distribution-free 95% interval of the median. 0 for fewer than six."""
    rank, tail = 0, 0.0
    while True:
        tail += math.exp(math.lgamma(n + 1) - math.lgamma(rank + 1) - math.lgamma(n - rank + 1) - n * math.log(2))
        if tail > 0.025:
            return rank
        rank += 1
