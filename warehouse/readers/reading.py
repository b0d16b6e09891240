"""Runs readers over a source and checks what they yield. Everything that reads input goes through here."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from warehouse.errors import InputError
from warehouse.readers.records import Case, Diagnostic, Frame, Reader, Record
from warehouse.readers.source import Source
from warehouse.readers.values import completed, fault_in


def read_source(source: Source, readers: Sequence[Reader]) -> Iterator[tuple[Reader, Record]]:
    """Every record with its reader. A source without a single result is an error."""
    found = False
    first_doubt: Diagnostic | None = None
    for reader in readers:
        for raw in reader.read(source):
            for record in _checked(raw) if isinstance(raw, Case) else [raw]:
                if isinstance(record, Diagnostic):
                    first_doubt = first_doubt or record
                found = found or isinstance(record, Case) or (isinstance(record, Frame) and len(record.rows) > 0)
                yield reader, record
    if not found:
        raise InputError(
            f"no results could be read: {first_doubt.message}" if first_doubt else "no benchmark results found",
            source=source.name,
            line=first_doubt.line if first_doubt else None,
            remedy=f"It was read as {', '.join(reader.name for reader in readers)}; --as names another format.",
        )


def _checked(case: Case) -> Iterator[Record]:
    metrics = []
    for index, metric in enumerate(case.metrics):
        if fault := fault_in(metric):
            yield Diagnostic(f"{case.benchmark}: {fault}; skipped", case.line)
            if index == 0:
                return
        else:
            metrics.append(completed(metric))
    yield replace(case, metrics=metrics)
