"""The metrics of a Criterion benchmark, named alike whichever output they come from."""

from warehouse.readers.parsing.fields import Malformed, numbers, per_second
from warehouse.readers.records import Metric

_RATE_UNITS = {"bytes": "B/s", "elements": "elem/s", "bits": "bit/s"}


def measured(unit: str) -> tuple[str, str, float]:
    """The metric, the stored unit, and what to divide by. A custom measurement keeps its own unit."""
    divisor = per_second(unit)
    return ("time", "s", divisor) if divisor else (unit, unit, 1.0)


def rate(of: str, value: float, low: float | None = None, high: float | None = None) -> Metric:
    return Metric(f"{of}_per_second", _RATE_UNITS[of], value, low=low, high=high, higher_is_better=True)


def rates(work: dict[str, float], time: Metric) -> list[Metric]:
    """The throughput metrics. `work` is what one iteration gets through."""
    if not time.value or time.unit != "s":
        return []
    return [
        rate(of, amount / time.value, *(amount / bound if bound else None for bound in (time.high, time.low)))
        for of, amount in work.items()
        if of in _RATE_UNITS
    ]


def per_iteration(totals: object, iterations: object, divisor: float) -> list[float]:
    times, counts = numbers(totals, "the sample times"), numbers(iterations, "the iteration counts")
    if len(times) != len(counts) or not all(counts):
        raise Malformed("the sample times do not match the iteration counts")
    return [time / count / divisor for time, count in zip(times, counts, strict=True)]
