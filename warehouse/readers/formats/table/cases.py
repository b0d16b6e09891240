"""Gathers a table's rows into cases. Rows that differ only in their value are samples."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from warehouse.readers.formats.table.cells import Cells, Setup
from warehouse.readers.formats.table.dates import Dates
from warehouse.readers.formats.table.figures import Figures
from warehouse.readers.formats.table.rows import read_cells
from warehouse.readers.formats.table.units import metric_of
from warehouse.readers.input.limits import LARGEST_NUMBER
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.fields import Malformed
from warehouse.readers.parsing.grouping import Codes, Numbering, combinations, distinct, first_rows, offsets_of
from warehouse.readers.records import CaseTable, Diagnostic, Facts, Metric, Record
from warehouse.readers.values import fault_in, is_never_negative

_YES_OR_NO = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def read_table(source: Source) -> Iterator[Record]:
    cells = yield from read_cells(source)
    if len(cells.rows):
        yield from _Table(source.name, cells).records()
    else:
        yield Diagnostic("the table has no complete row under its header")


class _Table:
    """Works on whole columns, and looks at a single row only to say why it is skipped."""

    def __init__(self, source: str, cells: Cells) -> None:
        self._cells = cells
        self._lines, self._setups = cells.rows["line"].to_numpy(), cells.rows["setup"].to_numpy()
        self._figures = Figures(source, cells)
        self._dates = Dates(source, {setup.time for setup in cells.setups})
        self._runs: Numbering[Facts] = Numbering()
        self._metrics: Numbering[Metric] = Numbering()

    def records(self) -> Iterator[Record]:
        rows = self._cells.rows
        run, metric, values = self._measured()
        is_skipped = np.isnan(values) | np.asarray(rows["benchmark"].is_null())
        settings, params, params_codes = self._params()
        kept = np.flatnonzero(~is_skipped)
        run, metric, values = run[kept], metric[kept], values[kept]
        case = combinations(run, params_codes[kept], distinct(rows["benchmark"].combine_chunks())[1][kept])
        metrics = list(self._metrics)
        names, units = (_numbered([getattr(each, field) for each in metrics]) for field in ("name", "unit"))
        series = combinations(case, names[metric]) if names.any() else case
        firsts = first_rows(series)

        fits = units[metric] == units[metric[firsts]][series]
        misfits = {
            int(kept[row]): f"{own.name} is in {own.unit} here and in {metrics[metric[firsts[series[row]]]].unit} above"
            for row in np.flatnonzero(~fits)
            for own in [metrics[metric[row]]]
        }
        for row in sorted([*np.flatnonzero(is_skipped).tolist(), *misfits]):
            yield self._skipped(row, misfits.get(row))
        if not len(kept):
            return

        is_no_time = np.array([each.name != "time" for each in metrics])[metric[firsts]]
        order = np.argsort(case[firsts] * 2 + is_no_time, kind="stable")
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        firsts, places = firsts[order], place[series[fits]]
        samples = values[fits][np.argsort(places, kind="stable")]
        columns = {
            "line": self._lines[kept[first_rows(case)[case[firsts]]]],
            "run": run[firsts],
            "benchmark": rows["benchmark"].take(kept[firsts]),
            "params": params.take(kept[firsts]),
            "metric": metric[firsts],
            "is_primary": np.diff(case[firsts], prepend=-1) > 0,
            "samples": pa.LargeListArray.from_arrays(offsets_of(np.bincount(places)), samples),
        }
        yield CaseTable(pa.table(columns), list(self._runs), metrics, settings)

    def _measured(self) -> tuple[Codes, Codes, NDArray[np.float64]]:
        """Each row's run, metric and value. The value is NaN if anything is wrong with them."""
        count = len(self._cells.setups)
        runs, metrics = np.zeros(count, np.int32), np.zeros(count, np.int32)
        divisors, least = np.full(count, np.nan), np.zeros(count)
        for index, (setup, row) in enumerate(zip(self._cells.setups, first_rows(self._setups), strict=True)):
            with suppress(Malformed):
                runs[index] = self._runs[self._run_of(int(row))]
                metric, divisor = metric_of(setup.metric, setup.unit)
                metrics[index], divisors[index] = self._metrics[_directed(metric, setup)], divisor
                least[index] = 0 if is_never_negative(metric.unit) else -np.inf
        with np.errstate(over="ignore"):
            values = self._figures.values() / divisors[self._setups]
        values[(np.abs(values) >= LARGEST_NUMBER) | (values < least[self._setups])] = np.nan
        return runs[self._setups], metrics[self._setups], values

    def _params(self) -> tuple[list[tuple[str, str]], pa.Array, Codes]:
        """The settings in their stored spelling, each row's list of them, and the codes of those lists."""
        settings: Numbering[tuple[str, str]] = Numbering()
        respelt = np.array([settings[key, self._figures.setting(text)] for key, text in self._cells.settings], np.int32)
        written = self._cells.rows["params"].combine_chunks()
        numbers, offsets = respelt[written.flatten().to_numpy()], offsets_of(pc.list_value_length(written).to_numpy())
        buffers = [None, pa.py_buffer(offsets * numbers.itemsize), pa.py_buffer(numbers)]
        _, codes = distinct(pa.Array.from_buffers(pa.large_binary(), len(written), buffers))
        return list(settings), pa.LargeListArray.from_arrays(offsets, numbers), codes

    def _run_of(self, row: int) -> Facts:
        setup = self._cells.setups[self._setups[row]]
        time = self._dates.time(setup.time, int(self._lines[row]))
        return Facts(setup.commit, time, setup.backend, setup.host, setup.device, setup.label)

    def _skipped(self, row: int, fault: str | None) -> Diagnostic:
        """A row whose value is missing, no number or not finite is a benchmark that failed."""
        name, setup = self._cells.rows["benchmark"][row].as_py(), self._cells.setups[self._setups[row]]
        run, has_failed = None, True
        with suppress(Malformed):
            run = self._run_of(row)
        with suppress(Malformed):
            self._check_value(row, setup.metric, setup.unit or "s")
            has_failed = False
        try:
            if not name:
                raise Malformed("it has no benchmark name")
            _directed(self._check_value(row, setup.metric, setup.unit), setup)
            self._run_of(row)
        except Malformed as malformed:
            fault = str(malformed)
        failed = name if has_failed and run else None
        return Diagnostic(f"{name or 'row'}: {fault}; skipped", int(self._lines[row]), failed_benchmark=failed, run=run)

    def _check_value(self, row: int, name: str | None, unit: str | None) -> Metric:
        metric, divisor = metric_of(name, unit)
        if fault := fault_in(Metric(metric.name, metric.unit, self._figures.value(row) / divisor)):
            raise Malformed(fault)
        return metric


def _directed(metric: Metric, setup: Setup) -> Metric:
    if not setup.higher_is_better:
        return metric
    if setup.higher_is_better.lower() not in _YES_OR_NO:
        raise Malformed("higher_is_better is neither true nor false")
    return replace(metric, higher_is_better=_YES_OR_NO[setup.higher_is_better.lower()])


def _numbered(texts: Sequence[str]) -> NDArray[Any]:
    numbers: Numbering[str] = Numbering()
    return np.array([numbers[text] for text in texts], np.int32)
