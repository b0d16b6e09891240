from dataclasses import dataclass, field
from pathlib import Path

import pytest

from warehouse.readers.input.source import Source
from warehouse.readers.reading import read_source
from warehouse.readers.records import Diagnostic, Facts, Frame
from warehouse.readers.registry import readers_for


@dataclass
class Parsed:
    ops: list = field(default_factory=list)
    spans: list = field(default_factory=list)
    diagnostics: list = field(default_factory=list)
    tags: dict = field(default_factory=dict)

    def columns(self, *names, table="ops"):
        return [tuple(row.get(name) for name in names) for row in getattr(self, table)]


def parse(path):
    source, parsed = Source(Path(path)), Parsed()
    for _, record in read_source(source, readers_for(source)):
        if isinstance(record, Frame):
            getattr(parsed, record.table).extend(record.rows.to_dicts())
        elif isinstance(record, Diagnostic):
            parsed.diagnostics.append((record.line, record.message))
        elif isinstance(record, Facts):
            parsed.tags |= record.tags
    return parsed


@pytest.fixture
def read():
    """Reads a file as `ingest` does, and stores nothing."""
    return parse


@pytest.fixture
def profile(cli):
    def run(*arguments):
        outcome = cli("profile", *arguments)
        assert outcome.code == 0, outcome.err
        return outcome

    return run
