"""The target/criterion folder, which has the raw samples."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from warehouse.errors import InputError
from warehouse.readers.formats.criterion.metrics import measured, per_iteration, rates
from warehouse.readers.formats.criterion.units import Unit, custom_unit
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.fields import Malformed, mapping, name, number, numbers, optional_name, optional_number
from warehouse.readers.records import Case, Diagnostic, Metric, Record

_FILES = ("benchmark.json", "estimates.json", "sample.json")


@dataclass(frozen=True)
class Written:
    """A benchmark's result, with when Criterion wrote it and how long it had taken samples."""

    folder: Path
    title: str
    value: float | None
    at: float
    seconds: float


def members(root: Path) -> list[Path]:
    """The files that are read, and that identify a run. One that names the unit counts only for a custom unit."""
    folders = _result_folders(root)
    units = filter(None, (_unit(folder, root) for folder in folders))
    files = [folder / file for folder in folders for file in _FILES]
    return [*filter(Path.is_file, files), *(unit.file for unit in units)]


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
            yield from _benchmark(folder, member, _unit(folder, root))
        except Malformed as fault:
            yield Diagnostic(f"{fault}; skipped", member=member)


def written_results(root: Path) -> Iterator[Written]:
    """The folder's results that can be read."""
    for folder in _result_folders(root):
        with suppress(Malformed, OSError):
            *_, case = _benchmark(folder, "", _unit(folder, root))
            assert isinstance(case, Case)
            seconds = 0.0
            with suppress(Malformed):
                seconds = sum(numbers(_sample(folder).get("times"), "times")) / 1e9
            yield Written(
                folder, case.benchmark, case.metrics[0].value, (folder / "estimates.json").stat().st_mtime, seconds
            )


def _load(path: Path) -> Any:
    try:
        return json.loads(Source(path).text)
    except InputError as error:
        raise Malformed(f"{path.name}: {error.cause}") from None
    except (ValueError, RecursionError):
        raise Malformed(f"{path.name} is cut off or damaged") from None


def _estimates(folder: Path) -> dict[str, Mapping[str, Any]]:
    # Before 0.3.3 the keys had capitals.
    return {key.lower(): mapping(value) for key, value in mapping(_load(folder / "estimates.json")).items()}


def _sample(folder: Path) -> Mapping[str, Any]:
    sample = _load(folder / "sample.json")
    return dict(zip(("iters", "times"), sample, strict=False)) if isinstance(sample, list) else mapping(sample)


def _unit(folder: Path, root: Path) -> Unit | None:
    mean = first_sample = None
    with suppress(Malformed):
        mean = optional_number(_estimates(folder).get("mean", {}).get("point_estimate"))
        first_sample = next(iter(numbers(_sample(folder).get("times"), "times")), None)
    return custom_unit(folder, root, mean, first_sample)


def _benchmark(folder: Path, member: str, custom: Unit | None) -> Iterator[Record]:
    about = mapping(_load(folder / "benchmark.json"))
    # The title is what the console prints, so both outputs give one series.
    title = name(about.get("title") or about.get("full_id"), "the title in benchmark.json")
    estimates = _estimates(folder)
    estimator = "slope" if estimates.get("slope") else "mean"
    estimate = estimates.get(estimator, {})
    value = number(estimate.get("point_estimate"), f"the {estimator} in estimates.json")
    interval = mapping(estimate.get("confidence_interval"))
    if interval.get("confidence_level") != 0.95:
        interval = {}
    metric, unit, divisor = measured("ns")
    if custom and custom.scale:
        metric, unit, divisor = measured(custom.spelt)
        divisor *= custom.scale
    elif custom:
        warning = f"{title} is taken for nanoseconds, but {custom.file.name}, from another run, is in {custom.spelt}"
        yield Diagnostic(f"{warning}; delete the folder and measure again", member=member)

    def scaled(figure: object) -> float | None:
        amount = optional_number(figure)
        return None if amount is None else amount / divisor

    try:
        sample = _sample(folder)
        samples = per_iteration(sample.get("times"), sample.get("iters"), divisor)
    except Malformed as fault:
        samples = None
        yield Diagnostic(f"{fault}; read without samples", member=member)
    time = Metric(
        metric,
        unit,
        value=value / divisor,
        estimator=estimator,
        low=scaled(interval.get("lower_bound")),
        high=scaled(interval.get("upper_bound")),
        stddev=scaled(estimates.get("std_dev", estimates.get("stddev", {})).get("point_estimate")),
        samples=samples,
    )
    full_id = optional_name(about.get("full_id"))
    tags = {"full_id": full_id if full_id != title else None}
    yield Case(title, [time, *rates(_work(mapping(about.get("throughput"))), time)], tags=tags)


def _work(throughput: Mapping[str, Any]) -> dict[str, float]:
    amounts = mapping(throughput.get("ElementsAndBytes")) or throughput
    return {
        kind.lower().removesuffix("decimal"): amount
        for kind, value in amounts.items()
        if (amount := optional_number(value))
    }
