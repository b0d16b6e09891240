"""Turns a run's cases into rows of the `results` table."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice, starmap
from typing import Any, cast

from warehouse.loading.run import Run, short_hash
from warehouse.loading.tabled import ROWS_AT_ONCE, Lookups, TabledCases, tabled_results
from warehouse.readers.records import Case
from warehouse.readers.values import canonical
from warehouse.store.delta.parquet import Batch

# Each case with the name of its format.
RunCases = list[tuple[str, Case]] | TabledCases


def _params(case: Case, run: Run) -> dict[str, str]:
    # A result of another device than the run's must not join that device's series.
    accelerator = case.accelerator if case.accelerator != run.device else None
    reported = canonical({"accelerator": accelerator, **case.params})
    matrix = run.matrix
    # Where the program reports another value than the matrix asked for, both tell the series apart.
    overruled = {f"reported_{key}": value for key, value in reported.items() if matrix.get(key, value) != value}
    return canonical(reported | overruled | matrix)


def result_batches(runs: Iterable[tuple[Run, RunCases]]) -> Iterator[Batch]:
    """The rows of `results` for these runs."""
    for lookups, alike in groupby(runs, _table_of):
        if lookups:
            yield from tabled_results(cast(Iterable[tuple[Run, TabledCases]], alike), lookups)
        else:
            rows = chain.from_iterable(starmap(result_rows, alike))
            while listed := list(islice(rows, ROWS_AT_ONCE)):
                yield listed


def _table_of(run_and_cases: tuple[Run, RunCases]) -> Lookups | None:
    """Those of the table in whose columns the run's cases can stay."""
    run, cases = run_and_cases
    return cases.lookups if isinstance(cases, TabledCases) and not run.matrix else None


def result_rows(run: Run, cases: RunCases) -> Iterator[dict[str, Any]]:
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
