"""Reads sources into a landing, as one run or, where the input says so, as several."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from warehouse.errors import located
from warehouse.loading.commits import known_commits
from warehouse.loading.provenance import OPEN_FIELDS, Provenance
from warehouse.loading.results import result_rows
from warehouse.loading.run import Run, short_hash, with_defaults, with_facts
from warehouse.readers.decoding import storable
from warehouse.readers.reading import read_source
from warehouse.readers.records import Case, Diagnostic, Facts, Frame, Reader, Record
from warehouse.readers.registry import holds_private
from warehouse.readers.source import Source
from warehouse.store.landing import Landing

if TYPE_CHECKING:
    from warehouse.loading.ops import OpStream

# A field of Facts, the Run field that overrules it, and the param that then keeps its values apart.
_SPLITTING_FIELDS = (
    ("commit", "commit_sha", "commit"),
    ("backend", "backend", "backend"),
    ("host", "host", "host"),
    ("device", "device", "accelerator"),
    ("label", "label", "label"),
)


@dataclass(frozen=True)
class Part:
    """One run of an input, before defaults. `key` names it by what the input says about it."""

    key: str
    run: Run
    default_backend: str
    cases: list[tuple[str, Case]]


def _without_quotes(reader: Reader, record: Record) -> Record:
    """Leaves out whatever a reader may have copied from the private parts of an input."""
    if isinstance(record, Diagnostic):
        message = f"the {reader.name} reader skipped or doubted this; the input is private, so its words are not kept"
        return replace(record, message=message)
    if isinstance(record, Facts):
        return replace(record, host=None, tags={})
    if isinstance(record, Case):
        return replace(record, tags={})
    return record


class Staging:
    """Call `read` for each source, then `finish`, then commit the landing."""

    def __init__(self, landing: Landing, run_id: str) -> None:
        self.landing = landing
        self.diagnostics: list[dict[str, Any]] = []
        # Whether a source holds a private format, which `ingest` must not keep.
        self.is_private = False
        self._run_id = run_id
        self._ops: OpStream | None = None
        self._sources: dict[str, str | None] = {}
        self._facts: list[Facts] = []
        self._cases: dict[Facts | None, list[tuple[str, Case]]] = {}
        self._readers: dict[str, Reader] = {}

    def read(self, source: Source, readers: Sequence[Reader]) -> None:
        self._sources[source.name] = source.named_format
        private = holds_private(source, readers)
        self.is_private |= private
        for reader, record in read_source(source, readers):
            if private and not (reader.private or reader.discreet):
                record = _without_quotes(reader, record)
            if isinstance(record, Diagnostic):
                self.doubt(record.source_in(source), record)
            elif isinstance(record, Facts):
                self._facts.append(record)
            elif isinstance(record, Frame):
                self._readers[reader.name] = reader
                self._add_frame(record, source.name)
            else:
                self._readers[reader.name] = reader
                self._cases.setdefault(record.run, []).append((reader.name, record))

    def _add_frame(self, frame: Frame, source: str) -> None:
        # Only profiles need Polars, which is slow to import.
        from warehouse.loading.ops import OpStream

        self._ops = self._ops or OpStream(self.landing, self._run_id)
        self._ops.add(frame, source)

    def doubt(self, source: str, diagnostic: Diagnostic) -> None:
        self.diagnostics.append(
            {"source": storable(source), "line": diagnostic.line, "message": storable(diagnostic.message)}
        )

    @property
    def warnings(self) -> list[str]:
        return [located(**row) for row in self.diagnostics]

    @property
    def benchmarks(self) -> dict[str, Counter[str]]:
        """By format, how many results of each name have been read."""
        counts: dict[str, Counter[str]] = {}
        for cases in self._cases.values():
            for format, case in cases:
                counts.setdefault(format, Counter())[case.benchmark] += 1
        return counts

    def finish(self, given: Run) -> list[Run]:
        """Adds the rows. Ops, diagnostics and kept sources belong to the first run, which has the given id."""
        return self.add(given, self.parts(given), datetime.now(UTC), gone={})

    def parts(self, given: Run) -> list[Part]:
        """The runs that the sources make."""
        if self._ops:
            for source, diagnostic in self._ops.finish():
                self.doubt(source, diagnostic)
        first_reader = next(iter(self._readers.values()), None)
        default_backend = (first_reader.backend or first_reader.name) if first_reader else "unknown"
        named = [] if given.commit_sha else [facts.commit for facts in (*self._cases, *self._facts) if facts]
        commits = known_commits(Path.cwd(), named)
        parts: list[Part] = []
        for facts, cases in self._cases_by_run(given).items():
            key = short_hash(facts and [getattr(facts, field.name) for field in fields(Facts) if field.compare])
            run = replace(given, run_id=short_hash(given.run_id, key)) if parts else given
            for known in filter(None, [facts, *self._facts]):
                run = with_facts(run, known, commits)
            accelerators = {case.accelerator for _, case in cases if case.accelerator}
            if len(accelerators) == 1:
                run = replace(run, device=run.device or accelerators.pop())
            parts.append(Part(key, replace(run, input_part=len(parts)), default_backend, cases))
        return parts

    def add(self, given: Run, parts: Sequence[Part], landed_at: datetime, gone: Mapping[str, str]) -> list[Run]:
        """`gone` are parts whose runs were forgotten, which must stay so."""
        provenance = Provenance(
            fields=[name for name in OPEN_FIELDS if getattr(given, name) is not None],
            tags=sorted(given.tags),
            sources=self._sources,
            run_ids={**gone, **{part.key: part.run.run_id for part in parts}},
        )
        runs, rows = [], []
        results: list[dict[str, Any]] = []
        for part in parts:
            is_first = part.run.run_id == given.run_id
            run = replace(
                with_defaults(part.run, part.default_backend),
                formats=list(self._readers),
                result_count=len(part.cases),
                op_count=self._ops.op_count if self._ops and is_first else 0,
                skipped_count=len(self.diagnostics) if is_first else 0,
            )
            runs.append(run)
            stored = {"input_id": self.landing.input_id, "landed_at": landed_at}
            rows.append(vars(run) | stored | {"given": provenance.as_json() if is_first else None})
            results += result_rows(run, part.cases)
        self.landing.add("runs", rows)
        self.landing.add("results", results)
        self.landing.add("diagnostics", [row | {"run_id": given.run_id} for row in self.diagnostics])
        return runs

    def _cases_by_run(self, given: Run) -> dict[Facts | None, list[tuple[str, Case]]]:
        """Cases by run. Where the caller overrules a field that varies in the input, its values become a param."""
        overruled = {
            fact: param
            for fact, field, param in _SPLITTING_FIELDS
            if getattr(given, field) and len({getattr(facts, fact) for facts in self._cases if facts}) > 1
        }
        parts: dict[Facts | None, list[tuple[str, Case]]] = {}
        for facts, cases in self._cases.items():
            params = {param: getattr(facts, fact) for fact, param in overruled.items() if facts}
            cleared: dict[str, Any] = dict.fromkeys(overruled)
            part = parts.setdefault(facts and replace(facts, **cleared), [])
            part += (
                [(name, replace(case, params={**params, **case.params})) for name, case in cases] if params else cases
            )
        return parts or {None: []}
