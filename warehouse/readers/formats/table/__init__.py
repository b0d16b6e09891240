"""The `table` format: CSV, TSV, JSON lines or Parquet with the columns benchmark, value and unit."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from warehouse.readers.formats.table import rows as table_rows
from warehouse.readers.formats.table.dates import Dates
from warehouse.readers.formats.table.figures import Figures
from warehouse.readers.formats.table.rows import COLUMNS, TableRow
from warehouse.readers.formats.table.units import metric_of
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.fields import Malformed
from warehouse.readers.records import Case, Diagnostic, Facts, Metric, Reader, Record
from warehouse.readers.values import canonical, fault_in

_YES_OR_NO = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass
class _Series:
    unit: str
    higher_is_better: bool
    samples: list[float] = field(default_factory=list)


@dataclass
class _Case:
    line: int
    series: dict[str, _Series] = field(default_factory=dict)


_Params = tuple[tuple[str, str], ...]
_Key = tuple[Facts, str, _Params]


@dataclass
class _Setups:
    """A row's run and params, worked out once for the many rows that share them."""

    figures: Figures
    dates: Dates
    known: dict[str, tuple[Facts, _Params]] = field(default_factory=dict)

    def of(self, row: TableRow) -> tuple[Facts, _Params]:
        cells = {key: cell for key, cell in row.cells.items() if key not in ("benchmark", "value")}
        # As text, since 1 and true are equal keys.
        if (spelling := repr(cells)) not in self.known:
            commit, backend, host, device, label = map(row.text, ("commit", "backend", "host", "device", "label"))
            params = canonical({key: self.figures.setting(cell) for key, cell in cells.items() if key not in COLUMNS})
            run = Facts(commit, self.dates.time(row), backend, host, device, label)
            self.known[spelling] = run, tuple(params.items())
        return self.known[spelling]


def read(source: Source) -> Iterator[Record]:
    rows = []
    for row in table_rows.read(source):
        if isinstance(row, Diagnostic):
            yield row
        else:
            rows.append(row)
            table_rows.check_row_count(source, len(rows))
    if rows and rows[-1].delimiter and rows[-1].line == source.unfinished_line:
        *above, last = (row.text("unit") or "" for row in rows)
        if (column := list(rows[-1].cells)[-1]) != "unit":
            yield Diagnostic(f"the last line has no line end, so its {column} may be cut off", rows[-1].line)
        elif last not in above and any(
            unit.startswith(last) for unit in ("ms", "us", "µs", "μs", "ns", "ps", *above) if unit != last
        ):
            yield Diagnostic("the last line is cut off in its unit; skipped", rows.pop().line)
    if not rows:
        yield Diagnostic("the table has no complete row under its header")
    figures = Figures(source.name, rows)
    setups = _Setups(figures, Dates(source.name, rows))
    cases: dict[_Key, _Case] = {}
    for row in rows:
        try:
            _add(row, cases, figures, setups)
        except Malformed as fault:
            yield _skipped(row, fault, figures, setups)
    for (run, benchmark, params), case in cases.items():
        metrics = [
            Metric(name, series.unit, samples=series.samples, higher_is_better=series.higher_is_better)
            for name, series in sorted(case.series.items(), key=lambda named: named[0] != "time")
        ]
        yield Case(benchmark, metrics, dict(params), line=case.line, run=run)


def _skipped(row: TableRow, fault: Malformed, figures: Figures, setups: _Setups) -> Diagnostic:
    """A row whose value is missing, no number or not finite is a benchmark that failed."""
    name, run, has_failed = row.text("benchmark"), None, True
    with suppress(Malformed):
        run = setups.of(row)[0]
    with suppress(Malformed):
        metric, divisor = metric_of(row.text("metric"), row.text("unit") or "s")
        has_failed = bool(fault_in(Metric(metric.name, metric.unit, figures.value(row) / divisor)))
    failed = name if has_failed and run else None
    return Diagnostic(f"{name or 'row'}: {fault}; skipped", row.line, failed_benchmark=failed, run=run)


def _add(row: TableRow, cases: dict[_Key, _Case], figures: Figures, setups: _Setups) -> None:
    if not (benchmark := row.text("benchmark")):
        raise Malformed("it has no benchmark name")
    metric, divisor = metric_of(row.text("metric"), row.text("unit"))
    value = figures.value(row) / divisor
    if fault := fault_in(Metric(metric.name, metric.unit, value)):
        raise Malformed(fault)
    direction = row.text("higher_is_better")
    if direction and direction.lower() not in _YES_OR_NO:
        raise Malformed("higher_is_better is neither true nor false")
    higher_is_better = _YES_OR_NO[direction.lower()] if direction else metric.higher_is_better
    run, params = setups.of(row)
    case = cases.setdefault((run, benchmark, params), _Case(row.line))
    series = case.series.setdefault(metric.name, _Series(metric.unit, higher_is_better))
    if series.unit != metric.unit:
        raise Malformed(f"{metric.name} is in {metric.unit} here and in {series.unit} above")
    series.samples.append(value)


READER = Reader("table", table_rows.detect, read, cues=(*table_rows.CUES, table_rows.PARQUET_MAGIC))
