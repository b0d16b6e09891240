"""What someone asks a flow to measure, from the command line, the UI or a schedule."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

FLAGS_LABEL = "benchhouse.flags"


class Flags(BaseModel):
    """The fields of a request that no run form has. A command's flow run keeps them in a label, for Retry."""

    device: str | None = None
    host: str | None = None
    tags: dict[str, str] = {}
    fail_on_regression: float | None = None
    max_repeats: int | None = None
    budget: float | None = None
    profile: bool = False


@dataclass(frozen=True)
class Request:
    suite_file: Path
    home: str
    trigger: str = "cli"
    backends: tuple[str, ...] = ()
    ref: str | None = None
    against: str | None = None
    repeats: int | None = None
    device: str | None = None
    host: str | None = None
    label: str | None = None
    tags: dict[str, str] = field(default_factory=dict)
    fail_on_regression: float | None = None
    benchmarks: tuple[str, ...] = ()
    max_repeats: int | None = None
    budget: float | None = None
    profile: bool = False

    @property
    def goes_until_known(self) -> bool:
        """Whether two commits run in turns for as long as it takes, and not a given number of times."""
        return self.trigger in ("bisect", "investigate") or (self.against is not None and self.repeats is None)
