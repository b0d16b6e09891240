"""What every target can do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from flows.system.process import Sink


@dataclass(frozen=True)
class Command:
    """A shell command. `cwd` is relative to the suite's folder on the target."""

    script: str
    cwd: str = "."
    env: Mapping[str, str] = field(default_factory=dict)
    prepend: Mapping[str, str] = field(default_factory=dict)
    timeout: float | None = None


@dataclass(frozen=True)
class Answer:
    code: int
    text: str


class Target(ABC):
    """A machine, and the suite's folder on it."""

    name: str
    python = "python3"
    poll_seconds = 2.0

    @abstractmethod
    def ask(self, script: str) -> Answer:
        """Runs a short query, such as `nvidia-smi`."""

    @abstractmethod
    def try_lock(self, name: str, purpose: str) -> ExitStack | None:
        """Takes one of the machine's locks exclusively; closing the result releases it."""

    @abstractmethod
    def holders(self, name: str) -> list[str]: ...

    @abstractmethod
    def prepare(self, push: Sequence[str], collect: Sequence[str]) -> None:
        """Puts the files in place, and notes what is there, so that `gather` can tell what is new."""

    @abstractmethod
    def execute(self, command: Command, sink: Sink, on_unfinished: Sink | None = None) -> int | None:
        """The command's exit code, or None after a time-out. Its processes are gone either way."""

    @abstractmethod
    def gather(self, patterns: Sequence[str], into: Path) -> dict[str, list[str]]:
        """Copies the matching files that were written since `prepare`, and names each pattern's matches."""
