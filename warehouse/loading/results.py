"""Turns a run's cases into rows of the `results` table."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from warehouse.loading.run import Run, short_hash
from warehouse.readers.records import Case
from warehouse.readers.values import canonical


def _params(case: Case, run: Run) -> dict[str, str]:
    # A result of another device than the run's must not join that device's series.
    accelerator = case.accelerator if case.accelerator != run.device else None
    reported = canonical({"accelerator": accelerator, **case.params})
    matrix = run.matrix
    # Where the program reports another value than the matrix asked for, both tell the series apart.
    overruled = {f"reported_{key}": value for key, value in reported.items() if matrix.get(key, value) != value}
    return canonical(reported | overruled | matrix)


def result_rows(run: Run, cases: Iterable[tuple[str, Case]]) -> Iterator[dict[str, Any]]:
    """The rows of `results` for a run. `cases` pairs each case with the name of its format."""
    seen: Counter[object] = Counter()
    for seq, (format, case) in enumerate(cases):
        params = _params(case, run)
        keys = [(case.benchmark, *params.items(), metric.name) for metric in case.metrics]
        occurrence = 1 + max(seen[key] for key in keys)
        for index, (key, metric) in enumerate(zip(keys, case.metrics, strict=True)):
            seen[key] = occurrence
            series = (run.suite, run.backend, run.host, run.device, case.benchmark, params, occurrence, metric.name)
            yield {
                "run_id": run.run_id,
                "series_id": short_hash(*series),
                "seq": seq,
                "format": format,
                "benchmark": case.benchmark,
                "params": params,
                "occurrence": occurrence,
                "metric": metric.name,
                "unit": metric.unit,
                "value": metric.value,
                "estimator": metric.estimator,
                "low": metric.low,
                "high": metric.high,
                "stddev": metric.stddev,
                "n": metric.n,
                "samples": metric.samples,
                "higher_is_better": metric.higher_is_better,
                "is_primary": index == 0,
                "tags": canonical(case.tags),
            }
