"""Reads sources into a landing, as one run or, where the input says so, as several."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from warehouse.commits.clone import hashes_among, read_ancestry
from warehouse.decoding import storable
from warehouse.errors import located
from warehouse.loading.printed import printed_cases, with_printed
from warehouse.loading.provenance import OPEN_FIELDS, Provenance
from warehouse.loading.results import RunCases, result_batches
from warehouse.loading.run import PROFILE_PASS_TAG, Run, short_hash, with_defaults, with_facts
from warehouse.loading.tabled import TabledCases, by_run
from warehouse.masking import Mask
from warehouse.readers.input.prefetch import prefetched
from warehouse.readers.input.source import Source
from warehouse.readers.reading import read_source
from warehouse.readers.records import Case, CaseTable, Diagnostic, Facts, Frame, Reader, Record, Setting
from warehouse.readers.registry import holds_private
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
    """One run of an input, before defaults. `key` names it by what the input says about it.

    `facts` are what its rows say about it, in an input whose rows do.
    """

    key: str
    run: Run
    default_backend: str
    cases: RunCases
    facts: Facts | None


def _without_quotes(reader: Reader, record: Record) -> Record:
    """Leaves out whatever a reader may have copied from the private parts of an input."""
    if isinstance(record, Diagnostic):
        message = f"the {reader.name} reader skipped or doubted this; the input is private, so its words are not kept"
        return replace(record, message=message, failed_benchmark=record.failed_benchmark and "(name withheld)")
    if isinstance(record, Facts):
        return replace(record, host=None, tags={})
    if isinstance(record, Case):
        return replace(record, tags={})
    return record


def _masked(record: Record, mask: Mask) -> Record:
    """A tool may report its command line or its environment, as hyperfine does."""

    def values(settings: Mapping[str, Setting]) -> dict[str, Setting]:
        return {key: mask.text(value) if isinstance(value, str) else value for key, value in settings.items()}

    if isinstance(record, Case):
        return replace(
            record, benchmark=mask.text(record.benchmark), params=values(record.params), tags=values(record.tags)
        )
    if isinstance(record, Diagnostic):
        failed = record.failed_benchmark and mask.text(record.failed_benchmark)
        return replace(record, message=mask.text(record.message), failed_benchmark=failed)
    return replace(record, tags=values(record.tags)) if isinstance(record, Facts) else record


def _extend(runs: dict[Facts | None, RunCases], facts: Facts | None, cases: RunCases) -> None:
    """A table stays in columns only while it is all that its run has."""
    if (earlier := runs.get(facts)) is None:
        runs[facts] = cases if isinstance(cases, TabledCases) else list(cases)
    elif isinstance(earlier, list):
        earlier += cases
    else:
        runs[facts] = [*earlier, *cases]


def _key_of(facts: Facts | None) -> str:
    return short_hash(facts and [getattr(facts, field.name) for field in fields(Facts) if field.compare])


class RunAssembly:
    """Turns sources into the rows of runs. Call `read` for each source, then `finish`, then commit the landing."""

    def __init__(self, landing: Landing, run_id: str) -> None:
        self.landing = landing
        self._diagnostics: list[tuple[str, Diagnostic]] = []
        self._mask = Mask()
        # Whether a source holds a private format, which `ingest` must not keep.
        self.is_private = False
        self._run_id = run_id
        self._ops: OpStream | None = None
        self._sources: dict[str, str | None] = {}
        self._encoding: str | None = None
        self._unit: str | None = None
        self._facts: list[Facts] = []
        self._cases: dict[Facts | None, RunCases] = {}
        self._readers: dict[str, Reader] = {}

    def read(self, source: Source, readers: Sequence[Reader]) -> None:
        self._sources[source.name], self._encoding, self._unit = source.named_format, source.encoding, source.unit
        private = holds_private(source, readers)
        self.is_private |= private
        for reader, record in read_source(source, readers):
            if private and not (reader.private or reader.discreet):
                record = _without_quotes(reader, record)
            if self._mask:
                record = _masked(record, self._mask)
            if not isinstance(record, Diagnostic | Facts):
                self._readers[reader.name] = reader
            if isinstance(record, Diagnostic):
                self.add_diagnostic(record.source_in(source), record)
            elif isinstance(record, Facts):
                self._facts.append(record)
            elif isinstance(record, Frame):
                self._add_frame(record, source.name)
            elif isinstance(record, CaseTable):
                self._add_table(record, reader.name)
            else:
                _extend(self._cases, record.run, [(reader.name, record)])

    def _add_table(self, table: CaseTable, format: str) -> None:
        has_secret = self._mask and any(self._mask.text(text) != text for text in table.texts())
        for facts, cases in by_run(format, table):
            masked = [(format, cast(Case, _masked(case, self._mask))) for _, case in cases] if has_secret else None
            _extend(self._cases, facts, masked or cases)

    def read_printed(self, log: Source) -> None:
        """Completes the results of a run's files with what the run printed. Call it after the last `read`."""
        if cases := list(self._cases.get(None, ())):
            printed, failures = printed_cases(log, {format for format, _ in cases})
            printed = [(format, cast(Case, _masked(case, self._mask))) for format, case in printed]
            self._cases[None] = with_printed(cases, printed)
            known = {diagnostic.failed_benchmark for _, diagnostic in self._diagnostics}
            for failure in (cast(Diagnostic, _masked(failure, self._mask)) for failure in failures):
                if failure.failed_benchmark not in known:
                    self.add_diagnostic(log.name, failure)

    def _add_frame(self, frame: Frame, source: str) -> None:
        # Only profiles need Polars, which is slow to import.
        from warehouse.loading.ops import OpStream

        self._ops = self._ops or OpStream(self.landing, self._run_id)
        self._ops.add(frame, source)

    def add_diagnostic(self, source: str, diagnostic: Diagnostic) -> None:
        self._diagnostics.append((storable(source), replace(diagnostic, message=storable(diagnostic.message))))

    @property
    def warnings(self) -> list[str]:
        return [located(source, diagnostic.line, diagnostic.message) for source, diagnostic in self._diagnostics]

    def finish(self, given: Run) -> list[Run]:
        """Adds the rows. Ops, diagnostics and kept sources belong to the first run, which has the given id."""
        return self.add(given, self.parts(given), datetime.now(UTC), holder=given.run_id)

    def parts(self, given: Run) -> list[Part]:
        """The runs that the sources make."""
        if PROFILE_PASS_TAG in given.tags:
            self._cases.clear()
        if self._ops:
            for source, diagnostic in self._ops.finish():
                self.add_diagnostic(source, diagnostic)
        first_reader = next(iter(self._readers.values()), None)
        default_backend = (first_reader.backend or first_reader.name) if first_reader else "unknown"
        named = hashes_among(facts.commit for facts in (*self._cases, *self._facts) if facts and not given.commit_sha)
        commits = read_ancestry(Path.cwd(), named).commits(named)
        parts: list[Part] = []
        for facts, cases in self._cases_by_run(given).items():
            key = _key_of(facts)
            run = replace(given, run_id=short_hash(given.run_id, key)) if parts else given
            for known in filter(None, [facts, *self._facts]):
                run = with_facts(run, known, commits)
            listed = cases if isinstance(cases, list) else []
            accelerators = {case.accelerator for _, case in listed if case.accelerator}
            if len(accelerators) == 1:
                run = replace(run, device=run.device or accelerators.pop())
            parts.append(Part(key, replace(run, input_part=len(parts)), default_backend, cases, facts))
        return parts

    def add(
        self,
        given: Run,
        parts: Sequence[Part],
        landed_at: datetime,
        *,
        holder: str | None,
        others: Mapping[str, str] | None = None,
        input_id: str | None = None,
    ) -> list[Run]:
        """Adds the rows of these parts. `others` are the input's remaining parts, each with the id of its run.

        The run `holder` gets what is about the whole input. With None, a run that has landed before has that already.
        """
        run_ids = {part.key: part.run.run_id for part in parts}
        provenance = Provenance(
            fields=[name for name in OPEN_FIELDS if getattr(given, name) is not None],
            tags=sorted(given.tags),
            sources=self._sources,
            run_ids={**(others or {}), **run_ids},
            encoding=self._encoding,
            unit=self._unit,
        )
        diagnostics = self._diagnostic_rows(given, run_ids, holder)
        skipped = Counter(row["run_id"] for row in diagnostics)
        runs, rows = [], []
        for part in parts:
            ops = self._ops if part.run.run_id == self._run_id else None
            run = replace(
                with_defaults(part.run, part.default_backend),
                error=part.run.error and self._mask.text(part.run.error),
                label=part.run.label and self._mask.text(part.run.label),
                tags={key: self._mask.text(value) for key, value in part.run.tags.items()},
                formats=list(self._readers),
                result_count=len(part.cases),
                op_count=ops.op_count if ops else 0,
                span_count=ops.span_count if ops else 0,
                skipped_count=skipped[part.run.run_id],
            )
            runs.append(run)
            stored = {"input_id": input_id or self.landing.input_id, "landed_at": landed_at}
            rows.append(vars(run) | stored | {"given": provenance.as_json() if run.run_id == holder else None})
        self.landing.add("runs", rows)
        batches = result_batches(zip(runs, (part.cases for part in parts), strict=True))
        # The next batch is made while this one is written.
        for _ in prefetched(partial(self.landing.add, "results"), batches, workers=1):
            pass
        self.landing.add("diagnostics", diagnostics)
        return runs

    def _diagnostic_rows(self, given: Run, run_ids: Mapping[str, str], holder: str | None) -> list[dict[str, Any]]:
        """A benchmark that failed belongs to its own run, and everything else to the holder."""
        cleared: dict[str, Any] = dict.fromkeys(self._overruled(given))
        rows = []
        for source, diagnostic in self._diagnostics:
            own = run_ids.get(_key_of(replace(diagnostic.run, **cleared))) if diagnostic.run else holder
            failed = diagnostic.failed_benchmark if own else None
            if run_id := own if failed else holder:
                place = {"run_id": run_id, "source": source, "line": diagnostic.line}
                rows.append(place | {"message": diagnostic.message, "failed_benchmark": failed})
        return rows

    def _overruled(self, given: Run) -> dict[str, str]:
        """The facts that vary in the input although the caller has set them, each with the param that it becomes."""
        return {
            fact: param
            for fact, field, param in _SPLITTING_FIELDS
            if getattr(given, field) and len({getattr(facts, fact) for facts in self._cases if facts}) > 1
        }

    def _cases_by_run(self, given: Run) -> dict[Facts | None, RunCases]:
        overruled = self._overruled(given)
        parts: dict[Facts | None, RunCases] = {}
        for facts, cases in self._cases.items():
            params = {param: getattr(facts, fact) for fact, param in overruled.items() if facts}
            cleared: dict[str, Any] = dict.fromkeys(overruled)
            if params:
                cases = [(name, replace(case, params={**params, **case.params})) for name, case in cases]
            _extend(parts, facts and replace(facts, **cleared), cases)
        return parts or {None: []}
