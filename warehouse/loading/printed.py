"""Checks the results in a run's files against those that it printed.

Files can lack what the console has: one benchmark may overwrite another's file, and Criterion's folder does not name
the unit of a custom measurement.
"""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress

from warehouse.errors import InputError
from warehouse.readers.input.source import Source
from warehouse.readers.reading import read_source
from warehouse.readers.records import Case, Diagnostic
from warehouse.readers.registry import readers_for

RUN_LOG = "run.log"
# Each case with the name of its format.
Cases = list[tuple[str, Case]]


def printed_cases(log: Source, formats: Collection[str]) -> tuple[Cases, list[Diagnostic]]:
    """The log's results in these formats, and the benchmarks that failed there."""
    cases: Cases = []
    failures = []
    with suppress(InputError):
        for reader, record in read_source(log, [reader for reader in readers_for(log) if reader.name in formats]):
            if isinstance(record, Case):
                cases.append((reader.name, record))
            elif isinstance(record, Diagnostic) and record.failed_benchmark:
                failures.append(record)
    return cases, failures


def with_printed(collected: Cases, printed: Cases) -> Cases:
    """The collected cases, with printed ones for those that were overwritten or are in another unit."""
    in_files, on_console = (Counter(format for format, _ in cases) for cases in (collected, printed))
    by_name: dict[tuple[str, str], list[Case]] = {}
    for format, case in printed:
        by_name.setdefault((format, case.benchmark), []).append(case)
    kept = Counter((format, case.benchmark) for format, case in collected)
    # The totals decide whether any is missing, since a console may spell a name otherwise than a file does.
    lacking = {format for format in on_console if on_console[format] > in_files[format]}
    merged: Cases = []
    for format, case in collected:
        shown = by_name.get(name := (format, case.benchmark), [])
        # Of several with one name, the files have the last.
        if (overwritten := len(shown) - kept[name]) > 0:
            merged += [(format, earlier) for earlier in shown[:overwritten] if format in lacking]
            del shown[:overwritten]
        twin = shown.pop(0) if len(shown) == kept[name] else case
        kept[name] -= 1
        merged.append((format, case if twin.metrics[0].unit == case.metrics[0].unit else twin))
    unfiled = ((format, cases) for (format, name), cases in by_name.items() if (format, name) not in kept)
    return merged + [(format, case) for format, cases in unfiled if format in lacking for case in cases]
