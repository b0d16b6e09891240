"""Finds the runs of a file that have landed before, from a version of the file that has grown since."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from warehouse.commits.clone import hashes_among
from warehouse.errors import InputError
from warehouse.loading.assembly import Part
from warehouse.loading.flags import Flags
from warehouse.loading.results import result_batches
from warehouse.loading.run import with_defaults
from warehouse.rows import Row
from warehouse.store.database import Database

_CANDIDATES = """
SELECT run_id, input_id, content_hash, source, started_at, commit_sha, label, tags, suite, backend, host, device
FROM stored_runs
WHERE trigger = 'ingest' AND content_hash != $1 AND result_count > 0 AND (
    source = $2
    OR started_at IN (SELECT unnest($3::TIMESTAMPTZ[]))
    OR commit_sha[:7] IN (SELECT unnest($4::TEXT[]))
    OR label IN (SELECT unnest($5::TEXT[]))
)
"""
_COMPARED = ["series_id", "benchmark", "metric", "value", "samples"]
_RESULTS = f"SELECT run_id, {', '.join(_COMPARED)} FROM stored_results WHERE run_id IN (SELECT unnest($1::TEXT[]))"

# How often a run has each value of each series.
_Values = Counter[tuple[str, str, str, float]]


@dataclass
class EarlierVersions:
    """By the key of a part: the run that has all of its values, or the runs of which it has all and more."""

    landed: dict[str, str] = field(default_factory=dict)
    outgrown: dict[str, list[str]] = field(default_factory=dict)


def earlier_versions(database: Database, parts: Sequence[Part], flags: Flags) -> EarlierVersions:
    found = EarlierVersions()
    matched = _same_identity(database, parts) if parts and database.snapshot.files("runs") else []
    if not matched:
        return found
    stored: dict[str, _Values] = {run["run_id"]: Counter() for _, run in matched}
    for row in database.query(_RESULTS, list(stored)):
        stored[row["run_id"]].update(_values([row]))
    own = {key: _values(_results(part)) for key, part in {part.key: part for part, _ in matched}.items()}
    agreeing = [(part, run) for part, run in matched if _nested(own[part.key], stored[run["run_id"]])]
    agreements, meetings = (Counter(run["input_id"] for _, run in pairs) for pairs in (agreeing, matched))
    for part, run in agreeing:
        new, old = own[part.key], stored[run["run_id"]]
        if not _names_itself(part):
            if old < new and _has_only_grown(part, run, flags, new, old):
                found.outgrown.setdefault(part.key, []).append(run["run_id"])
        # Another pass over the same commits may hit one value again, but hardly most of them.
        elif (part.facts and part.facts.time) or 2 * agreements[run["input_id"]] > meetings[run["input_id"]]:
            # Under another label or other tags it is another measurement, unless its time or its path says otherwise.
            is_filed_alike = (part.run.label, part.run.tags) == (run["label"], run["tags"])
            if new <= old and (is_filed_alike or (part.facts and part.facts.time) or _is_same_path(part, run)):
                found.landed[part.key] = run["run_id"]
            elif is_filed_alike:
                found.outgrown.setdefault(part.key, []).append(run["run_id"])
    found.outgrown = {key: run_ids for key, run_ids in found.outgrown.items() if key not in found.landed}
    return found


def _same_identity(database: Database, parts: Sequence[Part]) -> list[tuple[Part, Row]]:
    """Each part with the stored runs that have the time, commit and label of its rows, or failing those its path."""
    facts = [part.facts for part in parts if part.facts]
    given = parts[0].run
    candidates = database.query(
        _CANDIDATES,
        given.content_hash,
        given.source if given.source != "-" and not all(map(_names_itself, parts)) else None,
        [said.time for said in facts if said.time],
        [said.commit[:7] for said in facts if said.commit],
        [said.label for said in facts if said.label],
    )
    indexes: dict[tuple[bool, ...], dict[tuple[object, ...], list[Row]]] = {}
    matched = []
    for part in parts:
        said = part.facts
        stated = (bool(said and said.time), bool(said and said.commit), bool(said and said.label))
        if stated not in indexes:
            indexes[stated] = {}
            for run in candidates:
                indexes[stated].setdefault(_identity(run, stated), []).append(run)
        identity = _identity(vars(with_defaults(part.run, part.default_backend)), stated)
        matched += [(part, run) for run in indexes[stated].get(identity, ())]
    return matched


def _identity(run: Row, stated: tuple[bool, ...]) -> tuple[object, ...]:
    # A hash is stored in full if git knew it then, and else as the file has it.
    commit = (
        run["commit_sha"][:7]
        if hashes_among([run["commit_sha"]]) and not run["commit_sha"].isdecimal()
        else run["commit_sha"]
    )
    named = [
        value for value, is_stated in zip((run["started_at"], commit, run["label"]), stated, strict=True) if is_stated
    ]
    return run["suite"], run["backend"], run["host"], run["device"], *(named or [run["source"]])


def _is_same_path(part: Part, run: Row) -> bool:
    return part.run.source != "-" and part.run.source == run["source"]


def _names_itself(part: Part) -> bool:
    return bool(part.facts and (part.facts.time or part.facts.commit or part.facts.label))


def _results(part: Part) -> Iterator[Mapping[str, Any]]:
    for batch in result_batches([(with_defaults(part.run, part.default_backend), part.cases)]):
        yield from batch if isinstance(batch, Sequence) else batch.select(_COMPARED).to_pylist()


def _values(results: Iterable[Mapping[str, Any]]) -> _Values:
    return Counter(
        (row["series_id"], row["benchmark"], row["metric"], value)
        for row in results
        for value in row["samples"] or [row["value"]]
    )


def _nested(one: _Values, other: _Values) -> bool:
    return one <= other or other <= one


def _has_only_grown(part: Part, run: Row, flags: Flags, new: _Values, old: _Values) -> bool:
    """Whether a file that is one run can take the place of its earlier version.

    If it is filed otherwise, and holds further values of the same benchmarks, it is two measurements in one.
    """
    if flags.input_id(run["content_hash"]) == run["input_id"] and run["commit_sha"] == part.run.commit_sha:
        return True
    if {key[1:3] for key in old} <= {key[1:3] for key in new - old}:
        raise InputError(
            f"it was added to, and still holds the results that landed as run {run['run_id']}",
            source=run["source"],
            remedy="Write each measurement to a new file, or give a `table` file a column `time`.",
        )
    return False
