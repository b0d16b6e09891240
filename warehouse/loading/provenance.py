"""How an input became its runs: what reading it again needs to know. It is stored in `runs.given`."""

import json
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Provenance:
    # The run's fields and tags that came from the caller, not from the input or a default.
    fields: list[str]
    tags: list[str]
    # The sources in the order read, each with the format that the caller named.
    sources: dict[str, str | None]
    # The run that each part of the input became.
    run_ids: dict[str, str]

    def as_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Provenance":
        return cls(**json.loads(text))
