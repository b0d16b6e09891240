"""Runs readers over a source and checks what they yield. Everything that reads input goes through here."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from warehouse.decoding import ENCODING_REMEDY, UNDECODABLE, storable
from warehouse.errors import BenchhouseError, InputError
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.crashes import crash_in
from warehouse.readers.parsing.fields import in_utc
from warehouse.readers.records import Case, CaseTable, Diagnostic, Facts, Frame, Reader, Record
from warehouse.readers.values import canonical, completed, composed, fault_in

# Stored as a unit of its own, this would split a series from its values in ns and ms.
_GARBLED_SECONDS = re.compile(r"(?:[^\x00-\x7f]|\?){1,3}s")
# A table with fewer results is passed on case by case.
FEWEST_IN_COLUMNS = 2000


def read_source(source: Source, readers: Sequence[Reader]) -> Iterator[tuple[Reader, Record]]:
    """Every record with its reader. A source without a single result is an error."""
    found = has_failure = False
    reader_of_cases: Reader | None = None
    first_diagnostic: Diagnostic | None = None
    diagnostics: dict[Diagnostic, Reader] = {}
    for reader in readers:
        for record in _records(source, reader):
            if isinstance(record, Diagnostic):
                # Two readers can stumble over the same damage.
                if diagnostics.setdefault(record, reader) is not reader:
                    continue
                first_diagnostic = first_diagnostic or record
                has_failure = has_failure or bool(record.failed_benchmark)
            reader_of_cases = reader if isinstance(record, Case | CaseTable) else reader_of_cases
            found = found or bool(reader_of_cases) or (isinstance(record, Frame) and len(record.rows) > 0)
            yield reader, record
    if reader_of_cases and not has_failure and (crash := crash_in(source)):
        yield reader_of_cases, crash
    if not found:
        raise InputError(
            f"no results could be read: {first_diagnostic.message}"
            if first_diagnostic
            else "no benchmark results found",
            source=first_diagnostic.source_in(source) if first_diagnostic else source.name,
            line=first_diagnostic.line if first_diagnostic else None,
            remedy=f"It was read as {', '.join(reader.name for reader in readers)}; --as names another format.",
        )


def _records(source: Source, reader: Reader) -> Iterator[Record]:
    """A fault in one reader costs the rest of its records, and not those of the others."""
    checked_runs: dict[Facts, Facts] = {}
    try:
        for record in _unpacked(reader.read(source)):
            if isinstance(record, Case):
                _refuse_garbled(record, source)
                if record.run and record.run not in checked_runs:
                    checked_runs[record.run] = _storable_facts(record.run)
                yield from _checked(record, record.run and checked_runs[record.run])
            elif isinstance(record, CaseTable):
                yield record
            elif isinstance(record, Facts):
                yield _storable_facts(record)
            elif isinstance(record, Diagnostic):
                yield replace(
                    record,
                    message=storable(record.message),
                    line=record.line and int(record.line),
                    failed_benchmark=record.failed_benchmark and composed(record.failed_benchmark),
                    run=record.run and _storable_facts(record.run),
                )
            elif isinstance(record, Frame):
                yield record
                if record.table == "ops" and any(UNDECODABLE in str(op) for op in record.rows["op"].unique()):
                    yield Diagnostic(f"the name of an op has a byte that is not {_encoding(source)}. {ENCODING_REMEDY}")
            else:
                raise TypeError(f"it yielded a {type(record).__name__}")
    except BenchhouseError:
        raise
    except Exception as error:
        detail = type(error).__name__ if reader.private or reader.discreet else f"{error!r:.200}"
        yield Diagnostic(f"the {reader.name} reader failed ({detail}), and read no further")


def _unpacked(records: Iterable[Record]) -> Iterator[Record]:
    """The records, with single cases for each table that is small or may be garbled."""
    for record in records:
        if isinstance(record, CaseTable) and (
            len(record.rows) < FEWEST_IN_COLUMNS
            or any(UNDECODABLE in text for text in record.texts())
            or any(_GARBLED_SECONDS.fullmatch(metric.unit) for metric in record.metrics)
        ):
            yield from record.cases()
        else:
            yield record


def _encoding(source: Source) -> str:
    return source.encoding or "UTF-8"


def _refuse_garbled(case: Case, source: Source) -> None:
    """Refuses the whole input: if the rest landed, reading it again in the right encoding would land that twice."""
    of_run = (case.run.host, case.run.backend, case.run.label) if case.run else ()
    of_metrics = (text for metric in case.metrics for text in (metric.name, metric.unit))
    for text in (case.benchmark, *case.params, *case.params.values(), *of_metrics, *of_run):
        if isinstance(text, str) and UNDECODABLE in storable(text):
            cause = f"a result's name, unit or setting has a byte that is not {_encoding(source)}"
            raise InputError(cause, source=source.name, line=case.line, remedy=ENCODING_REMEDY)
    for metric in case.metrics:
        if _GARBLED_SECONDS.fullmatch(metric.unit):
            remedy = "If it was µs before a console garbled it, replace it with `us` throughout the file."
            raise InputError(f"{metric.unit!r} is no unit", source=source.name, line=case.line, remedy=remedy)


def _checked(case: Case, run: Facts | None) -> Iterator[Record]:
    benchmark = composed(case.benchmark)
    metrics = {}
    for index, metric in enumerate(case.metrics):
        if fault := fault_in(metric) or (metric.name in metrics and f"{metric.name} is given twice"):
            failed = None if index else benchmark
            yield Diagnostic(storable(f"{benchmark}: {fault}; skipped"), case.line, failed_benchmark=failed, run=run)
            if index == 0:
                return
        else:
            metrics[metric.name] = completed(metric)
    if not metrics:
        yield Diagnostic(f"{benchmark}: it has no metric; skipped", case.line)
        return
    yield Case(
        benchmark=benchmark,
        metrics=list(metrics.values()),
        params=canonical(case.params),
        tags=canonical(case.tags),
        line=case.line,
        run=run,
        accelerator=case.accelerator and composed(case.accelerator),
    )


def _storable_facts(facts: Facts) -> Facts:
    def text(value: object) -> str | None:
        return composed(value) if isinstance(value, str) else None

    return Facts(
        commit=text(facts.commit),
        time=facts.time and in_utc(facts.time),
        backend=text(facts.backend),
        host=text(facts.host),
        device=text(facts.device),
        label=text(facts.label),
        branch=text(facts.branch),
        dirty=facts.dirty if isinstance(facts.dirty, bool) else None,
        tags=canonical(facts.tags),
    )
