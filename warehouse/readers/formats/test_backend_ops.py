"""llama.cpp's `test-backend-ops perf`, from the console, SQL or CSV."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from warehouse.errors import InputError
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.delimited import delimited_rows, has_header
from warehouse.readers.parsing.fields import Malformed, moment, name, optional_count, or_diagnostic
from warehouse.readers.parsing.ggml_devices import kind_of
from warehouse.readers.parsing.numerals import written_number
from warehouse.readers.parsing.sql_inserts import inserted_rows
from warehouse.readers.records import Case, Diagnostic, Facts, Metric, Reader, Record, Setting

_TIMED = "us/run"
_COLUMN = ("op_params", "OP_PARAMS", "Op_Params")

_BACKEND = re.compile(r"(?<!\S)Backend \d+/\d+(?:: (\S+)| \((\S+)\))")
_DESCRIPTION = re.compile(r"\s*Device description: (.+)")
_CASE = re.compile(r"(?<![\w+])([A-Z][A-Z0-9_+]*+)\(((?:[^()]|\([^()]*+\))*+)\):")
_TIMING = re.compile(r"(?<!\d)(\d++) runs -\s+(\S+) us/run")
_RATE = re.compile(r"(?<![\d.])([\d.]++) (?:([kMGT])FLOPS|GB/s)")
_OUTER_COMMA = re.compile(r",(?![^\[\]{}()]{0,200}[\]})])")


def _is_header(names: Sequence[str]) -> bool:
    return {"op_name", "op_params", "test_mode"} <= set(names) and not any("(" in column for column in names)


def detect(source: Source) -> bool:
    return (
        any(_TIMING.search(line) for line in source.lines_with([_TIMED]))
        or has_header(source, _is_header, _COLUMN)
        or any(inserted_rows(source, _COLUMN[0]))
    )


def read(source: Source) -> Iterator[Record]:
    yield from _console(source)
    if source.mentions(*_COLUMN):
        yield from _tabular(source)


def _case(
    op: str, arguments: str, device: str | None, metrics: list[Metric], tags: Mapping[str, Setting], line: int
) -> Case:
    params: dict[str, Setting] = {"backend_name": device}
    for place, argument in enumerate(filter(None, _OUTER_COMMA.split(arguments)), 1):
        key, equals, value = argument.strip().partition("=")
        params |= {key: value} if equals and key not in params else {f"argument_{place}": argument}
    kind = kind_of(re.sub(r"\d*(?:[:\[].*)?$", "", device, count=1)) if device else None
    return Case(op, metrics, params, tags, line, accelerator=kind)


def _metrics(microseconds: float, flops: float, gibibytes_per_second: float) -> list[Metric]:
    rates = [("flops", "FLOP/s", flops), ("bytes_per_second", "B/s", gibibytes_per_second * 2**30)]
    return [
        Metric(value=microseconds / 1e6, estimator="mean"),
        *(Metric(metric, unit, value, higher_is_better=True) for metric, unit, value in rates if value),
    ]


def _console(source: Source) -> Iterator[Record]:
    device = description = None
    # Driver messages can come between a case and its timing.
    waiting: tuple[re.Match[str], int] | None = None
    unsupported = []
    for number, line in source.unprefixed_lines([_TIMED, "Backend "], _BACKEND):
        if found := _BACKEND.search(line):
            device, description = found[1] or found[2], None
        elif found := _DESCRIPTION.match(line):
            description = found[1].strip()
        elif "):" in line and (case := _CASE.search(line)) and ("=" in case[2] or _TIMED in line):
            yield from _untimed(waiting)
            waiting = None if re.match(r"\s*(?:OK|FAIL|(?:NOT )?SUPPORTED)", line[case.end() :]) else (case, number)
        if waiting and "not supported" in line:
            unsupported.append(number)
            waiting = None
        elif timing := _TIMED in line and _TIMING.search(line):
            if waiting:
                timed = partial(_timed, waiting[0], timing, device, description, number)
                yield from or_diagnostic(timed, waiting[0][1], number)
            else:
                yield Diagnostic("this timing has no op before it; skipped", number)
            waiting = None
        elif not waiting and number == source.unfinished_line and re.match(r"\s*[A-Z][A-Z0-9_]*\(\w+=", line):
            yield Diagnostic("the last line is cut off; skipped", number)
    yield from _untimed(waiting)
    if unsupported:
        yield Diagnostic(f"cases that the device does not support, from here on: {len(unsupported)}", unsupported[0])


def _untimed(waiting: tuple[re.Match[str], int] | None) -> Iterator[Diagnostic]:
    if waiting:
        op = waiting[0][1]
        yield Diagnostic(f"{op}: its timing is missing or cut off; skipped", waiting[1], failed_benchmark=op)


def _timed(
    case: re.Match[str], timing: re.Match[str], device: str | None, description: str | None, line: int
) -> Iterator[Case]:
    flops = bandwidth = 0.0
    if rate := _RATE.search(timing.string, timing.end()):
        amount = written_number(rate[1], "the rate")
        flops, bandwidth = (amount * 1000 ** " kMGT".index(rate[2]), 0) if rate[2] else (0, amount)
    metrics = _metrics(written_number(timing[2], "the time"), flops, bandwidth)
    yield _case(case[1], case[2], device, metrics, {"device_description": description, "runs": timing[1]}, line)


def _tabular(source: Source) -> Iterator[Record]:
    untimed_line, any_timed = None, False
    for row in (*inserted_rows(source, _COLUMN[0]), *delimited_rows(source, _is_header)):
        if isinstance(row, Diagnostic):
            yield row
            continue
        line, cells = row.line, row.by_lower_name
        if cells.get("test_mode") == "perf" and cells.get("supported") == "1" and "time_us" in cells:
            if not any_timed:
                yield Facts(commit=cells.get("build_commit") or None, time=moment(cells.get("test_time")))
            any_timed = True
            yield from or_diagnostic(partial(_row, cells, line), cells.get("op_name", "case"), line)
        else:
            untimed_line = untimed_line or line
    if untimed_line and not any_timed and not source.mentions(_TIMED):
        raise InputError(
            "this output of test-backend-ops holds no timings",
            source=source.name,
            line=untimed_line,
            remedy="Run `test-backend-ops perf` with `--output sql` or the console output: its CSV leaves timings out.",
        )


def _row(cells: Mapping[str, str], line: int) -> Iterator[Case]:
    time, flops, bandwidth = (written_number(cells.get(key, 0), key) for key in ("time_us", "flops", "bandwidth_gb_s"))
    if not time:
        raise Malformed("time_us is 0")
    tags: dict[str, Setting] = {
        "device_description": cells.get("device_description") or None,
        "runs": optional_count(cells.get("n_runs")),
    }
    op = name(cells.get("op_name"), "op_name")
    yield _case(op, cells["op_params"], cells.get("backend_name"), _metrics(time, flops, bandwidth), tags, line)


READER = Reader("test-backend-ops", detect, read, cues=(_TIMED, *_COLUMN))
