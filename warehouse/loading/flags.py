"""What the user says about an input."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from warehouse.decoding import encoding_named, storable
from warehouse.errors import InputError
from warehouse.git import Commit, ask_git, find_commit
from warehouse.loading.run import Run, short_hash
from warehouse.readers.registry import reader_named
from warehouse.readers.values import canonical


@dataclass
class Flags:
    """The flags of `ingest`, checked here so that a bad one is reported once. `at` comes from `moment`."""

    format: str | None = None
    label: str | None = None
    suite: str | None = None
    backend: str | None = None
    device: str | None = None
    host: str | None = None
    commit: str | None = None
    at: datetime | None = None
    tags: Mapping[str, str] = field(default_factory=dict)
    keep_source: bool = False
    encoding: str | None = None
    unit: str | None = None

    def __post_init__(self) -> None:
        for name in ("format", "label", "suite", "backend", "device", "host", "commit", "unit"):
            # An unset shell variable leaves an empty flag, which is no flag.
            setattr(self, name, _checked(name, getattr(self, name)) or None)
        self.tags = {_checked("tag", key): _checked("tag", value) for key, value in canonical(self.tags).items()}
        if self.format:
            reader_named(self.format)
        self.encoding = encoding_named(self.encoding) if self.encoding else None
        # No field, so that it is no part of an input's identity.
        self.names_head = bool(self.commit) and self.commit in (
            "HEAD",
            "@",
            ask_git(Path.cwd(), "branch", "--show-current"),
        )
        if self._known_commit:
            self.commit = self._known_commit.sha

    def input_id(self, content_hash: str) -> str:
        """The identity of that content with these flags. Warehouses hold these, so it can never change."""
        return short_hash(content_hash, {name: value for name, value in asdict(self).items() if value})

    def run(self, source: str, content_hash: str, invocation_id: str) -> Run:
        """The input's first run, with the fields that no flag sets left open."""
        run = Run(
            run_id=self.input_id(content_hash),
            invocation_id=invocation_id,
            started_at=self.at,
            suite=self.suite,
            backend=self.backend,
            label=self.label,
            commit_sha=self.commit,
            host=self.host,
            device=self.device,
            tags=dict(self.tags),
            source=source,
            content_hash=content_hash,
        )
        return run.at(self._known_commit) if self._known_commit else run

    @cached_property
    def _known_commit(self) -> Commit | None:
        """A hash or a version that git does not know here is stored as it is. HEAD~1 would mean nothing later."""
        commit = find_commit(Path.cwd(), self.commit) if self.commit else None
        if self.commit and not commit and re.search(r"^HEAD$|[~^]|@\{", self.commit):
            remedy = "Run this in the repository, or give the hash."
            raise InputError(f"git knows no commit {self.commit!r} here", remedy=remedy)
        return commit


def moment(at: datetime | str | None) -> datetime | None:
    """Reads --at as a time in UTC, so that one moment is one identity in whichever zone it was written."""
    if not at:
        return None
    try:
        time = at if isinstance(at, datetime) else datetime.fromisoformat(str(at))
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InputError(f"--at {at!r} is not a time", remedy="Write it as 2026-03-01T14:30:00Z.") from None


def _checked(name: str, value: object) -> str:
    if not isinstance(value, str | None):
        raise InputError(f"{name} is {value!r}, which is not text", remedy="Give a string.")
    if value and value != storable(value):
        raise InputError(f"{value!a} is not valid UTF-8", remedy="Check the terminal's encoding.")
    return value or ""
