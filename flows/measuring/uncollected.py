"""Notices results that a run printed but that its files lack, as when one benchmark overwrites another's."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from warehouse.errors import InputError
from warehouse.readers.reading import read_source
from warehouse.readers.records import Case, Diagnostic
from warehouse.readers.registry import reader_named
from warehouse.readers.source import Source

NAMED = 5


def uncollected(log: Source, collected: dict[str, Counter[str]]) -> Iterator[Diagnostic]:
    """`collected` counts, by format, the results of each benchmark in the files."""
    for format, in_files in collected.items():
        printed = _printed(log, format)
        # The totals decide, since a console may spell a name otherwise than a file does.
        if printed.total() > in_files.total():
            names = list(printed - in_files)
            yield Diagnostic(
                f"the run printed {printed.total()} {format} results and its files hold {in_files.total()}; missing "
                f"or overwritten: {', '.join(names[:NAMED])}{', …' if len(names) > NAMED else ''}. Give each a name "
                "and a file of its own, or leave out `collect` to read what is printed"
            )


def _printed(log: Source, format: str) -> Counter[str]:
    with suppress(InputError):
        if (reader := reader_named(format)).detect(log):
            return Counter(record.benchmark for _, record in read_source(log, [reader]) if isinstance(record, Case))
    return Counter()
