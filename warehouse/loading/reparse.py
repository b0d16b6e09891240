"""Reads an input's kept sources again, and replaces its runs' rows under the same ids."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path, PurePosixPath
from typing import Any

from warehouse.errors import InputError
from warehouse.loading import sources
from warehouse.loading.assembly import Part, RunAssembly
from warehouse.loading.printed import RUN_LOG
from warehouse.loading.provenance import COMMIT_FIELDS, OPEN_FIELDS, Provenance
from warehouse.loading.run import Run, short_hash
from warehouse.readers.input.source import Source
from warehouse.readers.reading import read_source
from warehouse.readers.records import Diagnostic
from warehouse.readers.registry import readers, readers_for
from warehouse.store.database import Database
from warehouse.store.landing import Landing
from warehouse.store.tables import RUN_TABLES, annotations

_NOT_FROM_READERS = {"sources", *annotations.TABLES}


class NoSourceError(InputError):
    """Nothing was kept to read again."""


@dataclass(frozen=True)
class Reparsed:
    run_id: str
    source: str | None
    format: str
    results_before: int
    results: int
    ops_before: int
    ops: int
    skipped: int
    warnings: tuple[str, ...]


def inputs_of(database: Database, selectors: Sequence[str]) -> list[str]:
    """The inputs of the runs that match any selector, whatever their commit and status; with none, all inputs."""
    if not selectors:
        return database.query("SELECT input_id FROM runs GROUP BY ALL ORDER BY min(landed_at)").column("input_id")
    query = "SELECT input_id FROM runs SEMI JOIN selector_matches($1) USING (run_id) ORDER BY landed_at"
    inputs = []
    for selector in selectors:
        if not (matched := database.query(query, selector).column("input_id")):
            raise InputError(f"no run matches {selector!r}", remedy="`benchhouse runs` lists the runs.")
        inputs += matched
    return list(dict.fromkeys(inputs))


def reparse_input(
    database: Database, input_id: str, encoding: str | None = None, unit: str | None = None
) -> list[Reparsed]:
    """All of the input's runs change in one commit. If a source can no longer be read, none does."""
    rows = database.query("FROM stored_runs WHERE input_id = $1 ORDER BY input_part", input_id)
    before = {row["run_id"]: row for row in rows}
    first = next((row for row in before.values() if row["given"]), None)
    with tempfile.TemporaryDirectory(prefix="benchhouse-") as scratch:
        kept = _restored(database, first["run_id"], Path(scratch)) if first else {}
        if not first or not kept:
            raise NoSourceError(
                f"no source is kept with run {next(iter(before), input_id)}",
                remedy="Forget the run and ingest its file again. Large files are kept with --keep-source; "
                "llama-bench output never is.",
            )
        if missing := sorted(set(first["formats"]) - set(readers())):
            cause = f"run {first['run_id']} was read as {', '.join(missing)}, and no such reader is installed"
            raise InputError(cause, remedy="Install its plug-in.")
        provenance = Provenance.from_json(first["given"])
        log = _restored(database, first["run_id"], Path(scratch, "logs"), RUN_LOG).get(RUN_LOG)
        for source in filter(None, [*kept.values(), log]):
            source.encoding, source.unit = encoding or provenance.encoding, unit or provenance.unit
        with Landing(database, input_id) as landing:
            landing.remove(before, set(RUN_TABLES) - _NOT_FROM_READERS)
            assembly = RunAssembly(landing, first["run_id"])
            given = _read_again(assembly, kept, provenance, _given(first, provenance))
            if log:
                assembly.read_printed(log)
            for row in database.query("FROM stored_diagnostics WHERE run_id = $1", given.run_id):
                if not any(f"{row['source']}/".startswith(f"{name}/") for name in (*kept, RUN_LOG)):
                    assembly.add_diagnostic(row["source"], Diagnostic(row["message"], row["line"]))
            parts = list(_as_before(assembly.parts(given), provenance, before, given.run_id))
            gone = {key: run_id for key, run_id in provenance.run_ids.items() if run_id not in before}
            runs = assembly.add(given, parts, first["landed_at"], holder=given.run_id, others=gone)
            if not landing.commit():
                raise InputError(f"run {given.run_id} was forgotten meanwhile", remedy="Run reparse again.")
    warnings = tuple(assembly.warnings)
    return [_outcome(run, before.get(run.run_id, {}), warnings if run.run_id == given.run_id else ()) for run in runs]


def _restored(database: Database, run_id: str, scratch: Path, log: str | None = None) -> dict[str, Source]:
    """The files that were read or, if one is named, that log."""
    files = database.query(
        "SELECT DISTINCT source, member FROM stored_sources"
        " WHERE run_id = $1 AND if($2::TEXT IS NULL, role <> 'log', role = 'log' AND source = $2) ORDER BY ALL",
        run_id,
        log,
    )
    kept: dict[str, Source] = {}
    for name, member in files.values:
        source = kept.setdefault(name, Source(scratch / str(len(kept)), name))
        # A warehouse can be imported from anywhere, so its names are not trusted as paths.
        if PurePosixPath(member).is_absolute() or ".." in PurePosixPath(member).parts:
            raise InputError(f"run {run_id} keeps a file named {member!r}", remedy="Forget the run.")
        path = source.path / member
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.writelines(sources.kept_bytes(database, run_id, name, member))
    return kept


def _given(row: Mapping[str, Any], provenance: Provenance) -> Run:
    """The run as its caller described it."""
    given: dict[str, Any] = {field.name: row.get(field.name) for field in fields(Run)}
    given |= {name: None for name in OPEN_FIELDS if name not in provenance.fields}
    given["tags"] = {key: value for key, value in row["tags"].items() if key in provenance.tags}
    return Run(**given)


def _read_again(assembly: RunAssembly, kept: Mapping[str, Source], provenance: Provenance, given: Run) -> Run:
    """A flow also keeps what it could not read. If that was why its run failed, and it reads now, the run is ok."""
    for name, format in provenance.sources.items():
        if name in kept:
            assembly.read(kept[name], readers_for(kept[name], format))
    unread = [source for name, source in kept.items() if name not in provenance.sources]
    readable = [source for source in unread if _is_readable(source)]
    for source in readable:
        assembly.read(source, readers_for(source))
    failed_over_them = given.status == "failed" and any((given.error or "").startswith(s.name) for s in unread)
    return replace(given, status="ok", error=None) if failed_over_them and readable == unread else given


def _is_readable(source: Source) -> bool:
    try:
        for _ in read_source(source, readers_for(source)):
            pass
    except InputError:
        return False
    return True


def _as_before(
    parts: Sequence[Part], provenance: Provenance, before: Mapping[str, Mapping[str, Any]], first_id: str
) -> Iterator[Part]:
    """Gives each part the id that it had. Parts whose keys a mended reader changed take the ids left over, in order."""
    run_ids = {part.key: provenance.run_ids[part.key] for part in parts if part.key in provenance.run_ids}
    left_over = [run_id for key, run_id in provenance.run_ids.items() if key not in run_ids and run_id in before]
    new_keys = [part.key for part in parts if part.key not in run_ids]
    run_ids |= dict(zip(new_keys, left_over, strict=False))
    if first_id not in run_ids.values():
        # The first run holds the sources, so it must go on.
        run_ids[next(part.key for part in parts)] = first_id
    for part in parts:
        run_id = run_ids.get(part.key, short_hash(first_id, part.key))
        if old := before.get(run_id):
            # What neither the caller nor the input said: the time of landing, and what git knew then.
            same_commit = part.run.commit_sha and (old["commit_sha"] or "").startswith(part.run.commit_sha)
            known = {name: old[name] for name in COMMIT_FIELDS} if same_commit and not part.run.commit_time else {}
            if old["commit_time"] and same_commit:
                known |= {name: old[name] for name in ("branch", "baseline_branch", "dirty", "edits")}
            started_at = part.run.started_at or old["started_at"]
            yield replace(part, run=replace(part.run, run_id=run_id, started_at=started_at, **known))
        elif part.key not in provenance.run_ids:
            yield replace(part, run=replace(part.run, run_id=run_id))


def _outcome(run: Run, old: Mapping[str, Any], warnings: tuple[str, ...]) -> Reparsed:
    counts = old.get("result_count", 0), run.result_count, old.get("op_count", 0), run.op_count, run.skipped_count
    return Reparsed(run.run_id, run.source or run.backend, ",".join(run.formats), *counts, warnings)
