"""Notices results that a run printed but that its files lack, as when one benchmark overwrites another's."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from warehouse.errors import InputError
from warehouse.readers.reading import read_source
from warehouse.readers.records import Case, Diagnostic
from warehouse.readers.registry import readers_for
from warehouse.readers.source import Source
from warehouse.reports.text import first_few


def uncollected(log: Source, collected: dict[str, Counter[str]]) -> Iterator[Diagnostic]:
    """`collected` counts, by format, the results of each benchmark in the files."""
    for format, in_files in collected.items():
        printed = _printed(log, format)
        # The totals decide, since a console may spell a name otherwise than a file does.
        if printed.total() > in_files.total():
            yield Diagnostic(
                f"the run printed {printed.total()} {format} results and its files hold {in_files.total()}; missing "
                f"or overwritten: {first_few(list(printed - in_files))}. Give each a name and a file of its own, "
                "or leave out `collect` to read what is printed"
            )


def _printed(log: Source, format: str) -> Counter[str]:
    with suppress(InputError):
        readers = [reader for reader in readers_for(log) if reader.name == format]
        return Counter(record.benchmark for _, record in read_source(log, readers) if isinstance(record, Case))
    return Counter()
