"""The tables of `triton.testing.perf_report`, saved as CSV or printed. A table is a plot: x columns, then lines."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from warehouse.errors import InputError
from warehouse.readers.formats.table.units import metric_of
from warehouse.readers.formats.triton_perf_report import printed, saved
from warehouse.readers.formats.triton_perf_report.plot import Line, Plot
from warehouse.readers.input.source import UNIT_REMEDY, Source
from warehouse.readers.parsing.fields import or_diagnostic
from warehouse.readers.records import Case, Diagnostic, Reader, Record

# The files have no mark of their own: these are a usual line, whole x values, and usual units.
_CUES = ("riton", "RITON", printed.CUE, ".000", ".0,", ".0;", ".0 ", "(ms)", "(us)", "/s)", "PS)", " (),")


def detect(source: Source) -> bool:
    return saved.detect(source) or printed.detect(source)


def read(source: Source) -> Iterator[Record]:
    is_printed = printed.detect(source) or (source.named_format and not saved.has_rows(source))
    for plot in printed.plots(source) if is_printed else saved.plots(source):
        yield from [plot] if isinstance(plot, Diagnostic) else _records(plot, source)


def _records(plot: Plot, source: Source) -> Iterator[Record]:
    if len(plot.columns) < 2:
        yield Diagnostic(f"{plot.name}: the table has no column of results; skipped", plot.line)
        return
    if plot.starts_with_results:
        yield Diagnostic(f"{plot.name}: the x column must come first, not {plot.columns[0]}; skipped", plot.line)
        return
    if not source.unit and not all(line.unit for line in plot.lines):
        cause = "this looks like a table of Triton's perf_report, and it names no unit"
        if plot.is_certain or source.named_format:
            raise InputError(cause, source=source.name, line=plot.line, remedy=UNIT_REMEDY)
        yield Diagnostic(f"{cause}, so its {len(plot.rows)} rows were left out. {UNIT_REMEDY}", plot.line)
        return
    if doubted := plot.doubted_settings:
        yield Diagnostic(f"{plot.name}: {', '.join(doubted)} may be results, and were read as settings", plot.line)
    for unit in sorted({line.unit for line in plot.lines if line.unit and source.unit} - {source.unit}, key=str):
        yield Diagnostic(f"{plot.name}: the table says {unit}, which goes before {source.unit}", plot.line)
    for number, cells in plot.rows:
        for line in plot.lines:
            case = partial(_case, plot, line, line.unit or source.unit, cells, number)
            yield from or_diagnostic(case, f"{plot.name}, {line.name}", number)


def _case(plot: Plot, line: Line, unit: str | None, cells: list[str], number: int) -> Iterator[Case]:
    metric, divisor = metric_of(None, unit and unit.strip())
    # pandas saves NaN as an empty cell.
    value = plot.number(cells[line.index] or "nan", "the value")
    params = {plot.columns[index]: plot.setting(index, cells[index]) for index in range(plot.lines[0].index)}
    yield Case(plot.name, [replace(metric, value=value / divisor)], params | {"provider": line.name}, line=number)


READER = Reader("triton-perf-report", detect, read, backend="triton", cues=_CUES)
