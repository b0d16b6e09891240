"""Takes a large table to the `results` table as columns, since an object for each case would cost far more.

The rows are those that `results.result_rows` makes of the same cases.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from json.encoder import encode_basestring_ascii as as_json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warehouse.loading.run import HASH_DIGITS, Run, hashed_text
from warehouse.readers.parsing.grouping import offsets_of
from warehouse.readers.records import Case, CaseTable, Facts
from warehouse.readers.values import completed_case, interval_rank

ROWS_AT_ONCE = 32_000
_FIGURES = ("value", "low", "high", "stddev", "n")


class Lookups:
    """What the numbers in a table's rows stand for."""

    def __init__(self, table: CaseTable) -> None:
        self.keys = pa.array([key for key, _ in table.settings], pa.string())
        self.values = pa.array([value for _, value in table.settings], pa.string())
        self.in_json = pa.array([f"{as_json(key)}: {as_json(value)}" for key, value in table.settings], pa.string())
        fields = {"metric": "name", "unit": "unit", "higher_is_better": "higher_is_better"}
        self.metrics = pa.table({name: [getattr(each, fields[name]) for each in table.metrics] for name in fields})


@dataclass(frozen=True)
class TabledCases:
    """The cases of one run. Iterating gives each with the name of its format."""

    format: str
    table: CaseTable
    lookups: Lookups

    def __len__(self) -> int:
        return int(self.table.rows["seq"][-1].as_py()) + 1

    def __iter__(self) -> Iterator[tuple[str, Case]]:
        return ((self.format, completed_case(case)) for case in self.table.cases())


def by_run(format: str, table: CaseTable) -> Iterator[tuple[Facts, TabledCases]]:
    """The runs in the order of their first cases."""
    rows, lookups = table.rows, Lookups(table)
    for name, column in zip(_FIGURES, _figures(rows["samples"].combine_chunks()), strict=True):
        rows = rows.append_column(name, column)
    runs = rows["run"].combine_chunks().dictionary_encode()
    if len(runs.dictionary) > 1:
        rows = rows.take(pc.sort_indices(runs.indices))
    offsets, cases = offsets_of(np.bincount(runs.indices)), np.cumsum(rows["is_primary"].to_numpy())
    rows = rows.append_column("seq", pa.array(cases - np.repeat(cases[offsets[:-1]], np.diff(offsets))))
    for run, (start, end) in zip(runs.dictionary.to_pylist(), pairwise(offsets.tolist()), strict=True):
        yield table.runs[run], TabledCases(format, replace(table, rows=rows[start:end]), lookups)


def _figures(samples: pa.Array) -> list[pa.Array]:
    """What `completed` works out from each list of samples."""
    n, values = pc.list_value_length(samples).to_numpy(), samples.flatten().to_numpy()
    starts, owners = offsets_of(n)[:-1], np.repeat(np.arange(len(n)), n)
    # Counted from the first sample, equal ones deviate by exactly nothing.
    deviations = values - values[starts][owners]
    deviations -= (np.add.reduceat(deviations, starts) / n)[owners]
    stddev = np.sqrt(np.add.reduceat(deviations**2, starts) / np.maximum(n - 1, 1))
    ordered = values if len(values) == len(n) else values[np.lexsort((values, owners))]
    counts = np.flatnonzero(np.bincount(n))
    rank = np.array([interval_rank(count) for count in counts.tolist()])[np.searchsorted(counts, n)]
    low, high = (ordered[starts + place] for place in (np.maximum(rank, 1) - 1, n - np.maximum(rank, 1)))
    return [
        pa.array((ordered[starts + (n - 1) // 2] + ordered[starts + n // 2]) / 2),
        *(pa.array(bound, mask=rank == 0) for bound in (low, high)),
        pa.array(stddev, mask=n == 1),
        pa.array(n),
    ]


def tabled_results(runs: Iterable[tuple[Run, TabledCases]], lookups: Lookups) -> Iterator[pa.Table]:
    """The rows of `results` for runs of one table. A batch holds part of a large run, or several small ones."""
    pieces: list[tuple[Run, TabledCases, pa.Table]] = []
    count = 0
    for run, cases in runs:
        for start in range(0, len(cases.table.rows), ROWS_AT_ONCE):
            pieces.append((run, cases, rows := cases.table.rows.slice(start, ROWS_AT_ONCE)))
            if (count := count + len(rows)) >= ROWS_AT_ONCE:
                yield _results(pieces, lookups)
                pieces, count = [], 0
    if pieces:
        yield _results(pieces, lookups)


def _results(pieces: Sequence[tuple[Run, TabledCases, pa.Table]], lookups: Lookups) -> pa.Table:
    runs, cases, parts = zip(*pieces, strict=True)
    rows, owners = pa.concat_tables(parts).combine_chunks(), np.repeat(np.arange(len(parts)), list(map(len, parts)))
    params, metrics = rows["params"].combine_chunks(), lookups.metrics.take(rows["metric"])
    settings, offsets = params.flatten(), pc.subtract(params.offsets, params.offsets[0]).cast(pa.int32())
    keys, values = lookups.keys.take(settings), lookups.values.take(settings)
    openings = [hashed_text(run.suite, run.backend, run.host, run.device).removesuffix("]") for run in runs]
    series = pc.binary_join_element_wise(
        *(pa.array(openings).take(owners), ', "', _escaped(rows["benchmark"].cast(pa.string())), '", {'),
        pc.binary_join(pa.ListArray.from_arrays(offsets, lookups.in_json.take(settings)), ", "),
        *('}, 1, "', _escaped(metrics["metric"]), '"]', ""),
    )
    constants = {"format": cases[0].format, "occurrence": 1, "estimator": "median"}
    return pa.table(
        {name: pa.repeat(value, len(rows)) for name, value in constants.items()}
        | {name: rows[name] for name in ("seq", "benchmark", "is_primary", "samples", *_FIGURES)}
        | {name: metrics[name] for name in metrics.column_names}
        | {
            "run_id": pa.array([run.run_id for run in runs]).take(owners),
            "series_id": _short_hashes(series),
            "params": pa.MapArray.from_arrays(offsets, keys, values),
            "tags": pa.MapArray.from_arrays(np.zeros(len(rows) + 1, np.int32), keys[:0], values[:0]),
        }
    )


def _escaped(texts: pa.Array) -> pa.Array:
    """The texts as they stand between the quotes of JSON."""
    if not pc.any(pc.match_substring_regex(texts, r'[^ -~]|["\\]')).as_py():
        return texts
    return pa.array([as_json(text)[1:-1] for text in texts.to_pylist()])


def _short_hashes(texts: pa.Array) -> pa.Array:
    """`short_hash` of what has these `hashed_text`s."""
    sha256, size = hashlib.sha256, HASH_DIGITS // 2
    digests = b"".join([sha256(text).digest()[:size] for text in texts.cast(pa.binary()).to_numpy().tolist()])
    digits = pa.py_buffer(digests.hex().encode())
    return pa.Array.from_buffers(pa.binary(HASH_DIGITS), len(texts), [None, digits]).cast(pa.large_string())
