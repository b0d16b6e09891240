"""How an input became its runs: what reading it again needs to know. It is stored in `runs.given`."""

import json
from dataclasses import asdict, dataclass

COMMIT_FIELDS = ("commit_sha", "commit_time", "commit_depth")
# What the input or a default fills in where the caller leaves it open.
OPEN_FIELDS = ("started_at", "backend", "implementation", "label", "host", "device", "branch", "dirty", *COMMIT_FIELDS)


@dataclass(frozen=True)
class Provenance:
    # Those of the open fields, and of the tags, that the caller gave.
    fields: list[str]
    tags: list[str]
    # The sources in the order read, each with the format that the caller named.
    sources: dict[str, str | None]
    # The run that each part of the input became, or that an earlier version of the file had landed it as.
    run_ids: dict[str, str]
    # The encoding and the unit that the caller named.
    encoding: str | None = None
    unit: str | None = None

    def as_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Provenance":
        return cls(**json.loads(text))
