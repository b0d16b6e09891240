"""Runs readers over a source and checks what they yield. Everything that reads input goes through here."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from warehouse.errors import BenchhouseError, InputError
from warehouse.readers.input.decoding import storable
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.fields import in_utc
from warehouse.readers.records import Case, Diagnostic, Facts, Frame, Reader, Record
from warehouse.readers.values import canonical, completed, composed, fault_in


def read_source(source: Source, readers: Sequence[Reader]) -> Iterator[tuple[Reader, Record]]:
    """Every record with its reader. A source without a single result is an error."""
    found = False
    first_diagnostic: Diagnostic | None = None
    diagnostics: dict[Diagnostic, Reader] = {}
    for reader in readers:
        for record in _records(source, reader):
            if isinstance(record, Diagnostic):
                # Two readers can stumble over the same damage.
                if diagnostics.setdefault(record, reader) is not reader:
                    continue
                first_diagnostic = first_diagnostic or record
            found = found or isinstance(record, Case) or (isinstance(record, Frame) and len(record.rows) > 0)
            yield reader, record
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
        for record in reader.read(source):
            if isinstance(record, Case):
                if record.run and record.run not in checked_runs:
                    checked_runs[record.run] = _storable_facts(record.run)
                yield from _checked(record, record.run and checked_runs[record.run])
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
            else:
                raise TypeError(f"it yielded a {type(record).__name__}")
    except BenchhouseError:
        raise
    except Exception as error:
        detail = type(error).__name__ if reader.private or reader.discreet else f"{error!r:.200}"
        yield Diagnostic(f"the {reader.name} reader failed ({detail}), and read no further")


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
