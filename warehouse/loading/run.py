"""A run's own fields, and where each comes from: the caller, else the file, else a default."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from warehouse.git import Commit
from warehouse.readers.records import Facts, Setting
from warehouse.readers.values import canonical

# The tags of a profile pass, which lands no results, and of one that ran a single benchmark.
PROFILE_PASS_TAG = "profile_pass"
PROFILED_TAG = "profiled_benchmark"

HASH_DIGITS = 16
_as_json = json.JSONEncoder(sort_keys=True, default=str).encode


def hashed_text(*parts: object) -> str:
    return _as_json(parts)


def short_hash(*parts: object) -> str:
    return hashlib.sha256(hashed_text(*parts).encode()).hexdigest()[:HASH_DIGITS]


@dataclass(frozen=True)
class Run:
    """A row of the `runs` table. None means that the caller leaves the field to the file or the default."""

    run_id: str
    invocation_id: str
    trigger: str = "ingest"
    flow_run_id: str | None = None
    started_at: datetime | None = None
    duration_s: float | None = None
    suite: str | None = None
    backend: str | None = None
    implementation: str | None = None
    label: str | None = None
    status: str = "ok"
    exit_code: int | None = None
    error: str | None = None
    failed_command: str | None = None
    commit_sha: str | None = None
    commit_time: datetime | None = None
    commit_depth: int | None = None
    branch: str | None = None
    baseline_branch: str | None = None
    dirty: bool | None = None
    edits: str | None = None
    repository: str | None = None
    host: str | None = None
    device: str | None = None
    device_id: str | None = None
    tags: dict[str, str] = field(default_factory=dict)
    matrix: dict[str, str] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    source: str | None = None
    content_hash: str | None = None
    # Filled in by RunAssembly.
    input_part: int = 0
    formats: list[str] = field(default_factory=list)
    result_count: int = 0
    op_count: int = 0
    span_count: int = 0
    skipped_count: int = 0

    def at(self, commit: Commit) -> "Run":
        return replace(self, commit_sha=commit.sha, commit_time=commit.time, commit_depth=commit.depth)

    def tagged(self, **tags: Setting) -> "Run":
        """Tags that the run has already, such as the user's own, win."""
        return replace(self, tags=canonical(tags | self.tags))


def with_facts(run: Run, facts: Facts, commits: Mapping[str, Commit]) -> Run:
    """Fills the fields that are still open."""
    if run.commit_sha is None and facts.commit:
        run = run.at(commits[facts.commit]) if facts.commit in commits else replace(run, commit_sha=facts.commit)
    return replace(
        run,
        started_at=run.started_at or facts.time,
        backend=run.backend or facts.backend,
        host=run.host or facts.host,
        device=run.device or facts.device,
        label=run.label or facts.label,
        branch=run.branch or facts.branch,
        dirty=facts.dirty if run.dirty is None else run.dirty,
        tags=canonical({**facts.tags, **run.tags}),
    )


def with_defaults(run: Run, backend: str) -> Run:
    return replace(
        run,
        started_at=run.started_at or datetime.now(UTC),
        suite=run.suite or "adhoc",
        backend=run.backend or backend,
        implementation=run.implementation or run.backend or backend,
        host=run.host or "unknown",
        device=run.device or "cpu",
        dirty=bool(run.dirty),
    )
