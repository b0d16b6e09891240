"""Reads an input into plain Python values, for `benchhouse.read`."""

import os
import warnings
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl

from warehouse.decoding import encoding_named
from warehouse.errors import InputError
from warehouse.readers.formats import llama_bench
from warehouse.readers.formats.llama_bench.cases import named_fields
from warehouse.readers.input.source import Source
from warehouse.readers.reading import read_source
from warehouse.readers.records import Case, CaseTable, Diagnostic, Facts, Frame, Metric
from warehouse.readers.registry import readers_for
from warehouse.readers.values import completed_case


class Reading(list[dict[str, Any]]):
    """A dictionary for each benchmark, in the order of the input."""

    def __init__(self) -> None:
        super().__init__()
        self.diagnostics: list[dict[str, Any]] = []
        self.ops = pl.DataFrame()
        self.spans = pl.DataFrame()


def read_in_memory(
    path_or_text: str | os.PathLike[str], format: str | None, encoding: str | None, unit: str | None
) -> Reading:
    source = _source(path_or_text, encoding and encoding_named(encoding))
    source.unit = unit
    reading = Reading()
    frames: dict[str, list[pl.DataFrame]] = defaultdict(list)
    facts: list[Facts] = []
    cases: list[tuple[str, Case]] = []
    for reader, record in read_source(source, readers_for(source, format)):
        if isinstance(record, Diagnostic):
            reading.diagnostics.append(
                {"source": record.source_in(source), "line": record.line, "message": record.message}
            )
        elif isinstance(record, Frame):
            frames[record.table].append(record.rows)
        elif isinstance(record, Facts):
            facts.append(record)
        elif isinstance(record, CaseTable):
            cases += ((reader.name, completed_case(case)) for case in record.cases())
        else:
            cases.append((reader.name, record))
    reading += [_row(name, case, facts) for name, case in cases]
    reading.ops, reading.spans = (
        pl.concat(frames[table] or [pl.DataFrame()], how="diagonal_relaxed") for table in ("ops", "spans")
    )
    if reading.diagnostics:
        count, first = len(reading.diagnostics), reading.diagnostics[0]["message"]
        warnings.warn(f"{source.name}: see .diagnostics for {count} skipped or doubted, such as: {first}", stacklevel=3)
    return reading


def _source(path_or_text: str | os.PathLike[str], encoding: str | None) -> Source:
    """A string is a path if it is one line and exists. Otherwise it is text, unless it is a single word."""
    text = os.fspath(path_or_text)
    is_string = isinstance(path_or_text, str)
    # os.path.exists, unlike Path.exists, takes any text.
    if not (is_string and "\n" in text) and os.path.exists(text):  # noqa: PTH110
        return Source(Path(text), text, encoding=encoding)
    if is_string and (len(text.split()) != 1 or "{" in text or "|" in text):
        return Source.pasted(text)
    raise InputError("no such file or folder", source=text, remedy="Check the path.")


def _measured(metric: Metric) -> dict[str, Any]:
    columns = asdict(metric)
    return {"metric": columns.pop("name"), **columns}


def _row(format: str, case: Case, facts: list[Facts]) -> dict[str, Any]:
    primary, *others = case.metrics
    run: dict[str, Any] = {}
    tags = dict(case.tags)
    for known in filter(None, [case.run, Facts(device=case.accelerator), *facts]):
        said = {name: value for name, value in vars(known).items() if value is not None}
        tags = said.pop("tags") | tags
        run = said | run
    row = {"format": format, "benchmark": case.benchmark, "params": case.params, **_measured(primary)}
    row |= {"other_metrics": {metric.name: _measured(metric) for metric in others}}
    row |= {"tags": tags, "run": run, "line": case.line}
    return row | named_fields(case) if format == llama_bench.READER.name else row
