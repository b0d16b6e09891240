"""The target/criterion folder, which has the raw samples."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from warehouse.errors import InputError
from warehouse.readers.fields import Malformed, mapping, name, number, optional_name, optional_number
from warehouse.readers.formats.criterion.metrics import per_iteration, rates
from warehouse.readers.records import Case, Diagnostic, Metric, Record
from warehouse.readers.source import Source

_FILES = ("benchmark.json", "estimates.json", "sample.json")
_NANOSECONDS = 1e9


def members(root: Path) -> list[Path]:
    return [path for folder in _result_folders(root) for file in _FILES if (path := folder / file).is_file()]


def _result_folders(root: Path) -> list[Path]:
    """Each `new`. Where there is none, a baseline, provided that there is only one."""
    latest, baselines = [], []
    for folder, _, files in os.walk(root):
        if Path(folder).name == "new" and any(file in files for file in _FILES):
            latest.append(Path(folder))
        elif {"benchmark.json", "estimates.json"} <= set(files):
            baselines.append(Path(folder))
    return sorted(latest or (baselines if len({folder.name for folder in baselines}) == 1 else []))


def read(root: Path) -> Iterator[Record]:
    for folder in _result_folders(root):
        member = folder.relative_to(root).as_posix()
        try:
            yield from _benchmark(folder, member)
        except Malformed as fault:
            yield Diagnostic(f"{fault}; skipped", member=member)


def _load(path: Path) -> Any:
    try:
        return json.loads(Source(path).text)
    except InputError as error:
        raise Malformed(f"{path.name}: {error.cause}") from None
    except (ValueError, RecursionError):
        raise Malformed(f"{path.name} is cut off or damaged") from None


def _benchmark(folder: Path, member: str) -> Iterator[Record]:
    about = mapping(_load(folder / "benchmark.json"))
    # The title is what the console prints, so both outputs give one series.
    title = name(about.get("title") or about.get("full_id"), "the title in benchmark.json")
    # Before 0.3.3 the keys had capitals.
    estimates = {key.lower(): mapping(value) for key, value in mapping(_load(folder / "estimates.json")).items()}
    estimator = "slope" if estimates.get("slope") else "mean"
    estimate = estimates.get(estimator, {})
    value = number(estimate.get("point_estimate"), f"the {estimator} in estimates.json")
    interval = mapping(estimate.get("confidence_interval"))
    if interval.get("confidence_level") != 0.95:
        interval = {}
    try:
        samples = _samples(_load(folder / "sample.json"))
    except Malformed as fault:
        samples = None
        yield Diagnostic(f"{fault}; read without samples", member=member)
    time = Metric(
        value=value / _NANOSECONDS,
        estimator=estimator,
        low=_seconds(interval.get("lower_bound")),
        high=_seconds(interval.get("upper_bound")),
        stddev=_seconds(estimates.get("std_dev", estimates.get("stddev", {})).get("point_estimate")),
        samples=samples,
    )
    full_id = optional_name(about.get("full_id"))
    tags = {"full_id": full_id if full_id != title else None}
    yield Case(title, [time, *rates(_work(mapping(about.get("throughput"))), time)], tags=tags)


def _samples(sample: object) -> list[float]:
    if isinstance(sample, list) and len(sample) == 2:
        sample = {"iters": sample[0], "times": sample[1]}
    return per_iteration(mapping(sample).get("times"), mapping(sample).get("iters"), _NANOSECONDS)


def _seconds(nanoseconds: object) -> float | None:
    value = optional_number(nanoseconds)
    return None if value is None else value / _NANOSECONDS


def _work(throughput: Mapping[str, Any]) -> dict[str, float]:
    amounts = mapping(throughput.get("ElementsAndBytes")) or throughput
    return {
        kind.lower().removesuffix("decimal"): amount
        for kind, value in amounts.items()
        if (amount := optional_number(value))
    }
