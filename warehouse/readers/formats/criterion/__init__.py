"""Criterion.rs and libtest: console text, bencher lines, cargo-criterion JSON and the target/criterion folder."""

from collections import Counter
from collections.abc import Iterator

from warehouse.readers.formats.criterion import console, folder, messages
from warehouse.readers.input.source import Source
from warehouse.readers.records import Case, Reader, Record


def detect(source: Source) -> bool:
    return source.mentions(messages.CUE) or console.detect(source)


def read(source: Source) -> Iterator[Record]:
    if source.is_folder:
        yield from folder.read(source.path)
        return
    # cargo-criterion prints each result twice, and its JSON has the samples.
    in_json: Counter[str] = Counter()
    for record in messages.read(source) if source.mentions(messages.CUE) else ():
        if isinstance(record, Case):
            in_json[record.benchmark] += 1
        yield record
    for record in console.read(source):
        if isinstance(record, Case) and in_json[record.benchmark]:
            in_json[record.benchmark] -= 1
        else:
            yield record


READER = Reader("criterion", detect, read, backend="rust", members=folder.members, cues=(*console.CUES, messages.CUE))
