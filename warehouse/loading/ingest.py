"""Lands a file, a folder or standard input."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from types import TracebackType
from typing import Self

from warehouse.errors import InputError
from warehouse.loading import restoring, sources
from warehouse.loading.assembly import Part, RunAssembly
from warehouse.loading.earlier_versions import earlier_versions
from warehouse.loading.flags import Flags
from warehouse.loading.landed import runs_with, was_pruned
from warehouse.loading.leftovers import without_leftovers
from warehouse.loading.provenance import Provenance
from warehouse.loading.run import Run
from warehouse.loading.surroundings import Surroundings
from warehouse.readers.input.source import Source
from warehouse.readers.records import Diagnostic, Reader
from warehouse.readers.registry import holds_private, readers_for
from warehouse.rows import Row
from warehouse.store.database import Database
from warehouse.store.landing import Landing
from warehouse.store.upkeep.removal import remove_runs

LEFTOVERS_NAMED = 10
KEPT_SOURCE_BYTES = 10_000_000


@dataclass(frozen=True)
class Ingested:
    """A run in the warehouse. `is_new` is False if the same input had landed before."""

    run_id: str
    source: str
    format: str
    results: int
    ops: int
    skipped: int
    is_new: bool = True
    warnings: tuple[str, ...] = ()


class Ingestion:
    """One invocation of `ingest`. Leaving the `with` block records the commits of its runs."""

    def __init__(self, database: Database, flags: Flags, invocation_id: str | None = None) -> None:
        self._database = database
        self._flags = flags
        self.id = invocation_id or uuid.uuid4().hex[:16]
        self._surroundings = Surroundings(database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if error is None:
            self._surroundings.record()

    def ingest(self, source: Source, *, content: str | None = None, input_id: str | None = None) -> list[Ingested]:
        """Afterwards every run of the source is there, once and whole.

        `content` is its content hash, if that is known. `input_id` names an input with that content, which is made
        whole whatever flags it had.
        """
        content = content or sources.content_of(source, self._flags.format)
        given = self._flags.run(source.name, content, self.id)
        given = replace(given, run_id=input_id or given.run_id)
        runs: list[Ingested] = []
        # A commit is refused if another process lands the same runs first.
        while not runs:
            same_content = runs_with(self._database, content)
            present = [run for run in same_content if run["input_id"] == given.run_id]
            if present and self._is_whole(source, present):
                runs = [_landed_before(source, run) for run in present]
            else:
                if source.is_folder and not present:
                    _refuse_under_another_commit(same_content, given)
                twin = same_content[0]["run_id"] if same_content and not present else None
                runs = self._land(source, given, present, twin, adds_runs=not input_id)
        return runs

    def _is_whole(self, source: Source, present: Sequence[Row]) -> bool:
        holder = restoring.holder_among(present)
        if not holder or not restoring.has_all_runs(self._database, present):
            return False
        if any(was_pruned(self._database, run) for run in present):
            return False
        return restoring.has_source(self._database, holder) or not self._files_to_keep(source)

    def _files_to_keep(self, source: Source, readers: Sequence[Reader] = ()) -> dict[str, Source]:
        readers = readers or (readers_for(source, self._flags.format) if source.is_folder else ())
        files = sources.files_of(source, readers)
        small = sum(file.path.stat().st_size for file in files.values()) < KEPT_SOURCE_BYTES
        return files if (small or self._flags.keep_source) and not holds_private(source, readers) else {}

    def _land(
        self, whole: Source, given: Run, present: Sequence[Row], twin: str | None, *, adds_runs: bool
    ) -> list[Ingested]:
        """Lands what the warehouse lacks of the source. `twin` is a run with the same content and other flags."""
        database, holder = self._database, restoring.holder_among(present)
        with (
            without_leftovers(whole, database, given) as (source, leftovers),
            Landing(database, "" if present else given.run_id) as landing,
        ):
            assembly = RunAssembly(landing, given.run_id)
            assembly.read(source, readers := readers_for(source, self._flags.format))
            if leftovers:
                assembly.add_diagnostic(source.name, _left_out(leftovers))
            every = [replace(part, run=self._filed(part.run)) for part in assembly.parts(given)]
            parts = restoring.missing_parts(database, every, present, source.name) if present else every
            earlier = earlier_versions(database, parts, self._flags)
            parts = [part for part in parts if adds_runs and part.key not in earlier.landed]
            if not parts and not present:
                return self._stored(whole, list(earlier.landed.values()))
            # The profile has been staged again, whether or not it was pruned.
            landing.remove({given.run_id} & {run["run_id"] for run in present}, ("ops", "spans", "op_totals"))
            self._replace(landing, parts, earlier.outgrown)
            new_holder = parts[0].run.run_id if parts and not holder else None
            others = {part.key: part.run.run_id for part in every} | earlier.landed
            landed_at = present[0]["landed_at"] if present else datetime.now(UTC)
            runs = assembly.add(given, parts, landed_at, holder=new_holder, others=others, input_id=given.run_id)
            if keeper := new_holder or (holder and not restoring.has_source(database, holder) and holder["run_id"]):
                name = next(iter(Provenance.from_json(holder["given"]).sources)) if holder else source.name
                sources.keep(landing, keeper, "input", name, self._files_to_keep(source, readers))
            if not landing.commit():
                return []
        notes = []
        if self._flags.keep_source and assembly.is_private:
            notes.append("not kept, because it names the model's path and the machine")
        if twin:
            notes.append(f"same content as run {twin}, with other flags; it will not count as a repeat")
        if outgrown := [run_id for run_ids in earlier.outgrown.values() for run_id in run_ids]:
            notes.append(f"it has the values of run {', '.join(outgrown)} and more, and takes its place")
        order = {others[part.key]: part.run.input_part for part in every}
        landed = [_landed_now(whole, run) for run in runs] + [_landed_before(whole, run) for run in present]
        landed += self._stored(whole, list(earlier.landed.values()))
        first, *rest = sorted(landed, key=lambda run: order.get(run.run_id, 0))
        return [replace(first, warnings=(*assembly.warnings, *(f"{whole.name}: {note}" for note in notes))), *rest]

    def _filed(self, run: Run) -> Run:
        return self._surroundings.filed(run, is_of_head=self._flags.names_head)

    def _replace(self, landing: Landing, parts: Sequence[Part], outgrown: Mapping[str, list[str]]) -> None:
        """Removes the runs that parts have outgrown. What was accepted about them stays accepted."""
        successors = {run_id: part.run.run_id for part in parts for run_id in outgrown.get(part.key, ())}
        if successors:
            remove_runs(landing, self._database, successors)
            accepted = self._database.query("FROM stored_acceptances WHERE run_id IN $1", list(successors))
            landing.add("acceptances", [row | {"run_id": successors[row["run_id"]]} for row in accepted])

    def _stored(self, source: Source, run_ids: list[str]) -> list[Ingested]:
        if not run_ids:
            return []
        runs = self._database.query("FROM stored_runs WHERE run_id IN (SELECT unnest($1::TEXT[]))", run_ids)
        by_id = {run["run_id"]: run for run in runs}
        return [_landed_before(source, by_id[run_id]) for run_id in run_ids if run_id in by_id]


def _refuse_under_another_commit(same_content: Sequence[Row], given: Run) -> None:
    """A result folder that has not changed in any sample shows that nothing was measured since."""
    for run in same_content:
        if given.commit_time and run["commit_time"] and run["commit_sha"] != given.commit_sha:
            raise InputError(
                f"nothing in it has changed since it landed as run {run['run_id']}, at commit {run['commit_sha'][:10]}",
                source=given.source or "",
                remedy=f"Measure again. If that was the wrong commit, run `benchhouse forget {run['run_id']}` first.",
            )


def _left_out(names: list[str]) -> Diagnostic:
    more = f" and {len(names) - LEFTOVERS_NAMED} more" if len(names) > LEFTOVERS_NAMED else ""
    return Diagnostic(
        f"left out, since an earlier run wrote them: {', '.join(names[:LEFTOVERS_NAMED])}{more}. "
        "To land one of them, ingest its own folder"
    )


def _landed_now(source: Source, run: Run) -> Ingested:
    return Ingested(run.run_id, source.name, ",".join(run.formats), run.result_count, run.op_count, run.skipped_count)


def _landed_before(source: Source, run: Row) -> Ingested:
    counts = run["result_count"], run["op_count"], run["skipped_count"]
    return Ingested(run["run_id"], source.name, ",".join(run["formats"]), *counts, is_new=False)
