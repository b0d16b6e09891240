"""A job is one backend at one point of its matrix."""

import difflib
import itertools
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from flows.suite.config import Backend, Suite
from warehouse.errors import InputError, RunError
from warehouse.readers.values import canonical
from warehouse.reports.cases import job_title

# ${name} is the shell's, and stays.
_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")
_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


@dataclass(frozen=True)
class Job:
    name: str
    backend: Backend
    matrix: dict[str, str]

    @property
    def title(self) -> str:
        return job_title(self.name, self.matrix)

    @property
    def takes_device(self) -> bool:
        """Whether the program is told its device, on its command line or in its environment."""
        return any("{device}" in str(text) for text in (*self.backend.run, *self.backend.env.values()))

    @property
    def collect_patterns(self) -> list[str]:
        """Each `collect` glob from the suite's folder, followed by the same from where the run starts."""
        patterns = [self.fill(pattern) for pattern in self.backend.collect]
        return patterns + [os.path.normpath(f"{self.fill(self.backend.cwd)}/{pattern}") for pattern in patterns]

    def fill(self, text: str, device: str | None = None, *, quoted: bool = False) -> str:
        """Replaces {device} and the matrix's names. Other braces stay."""
        values = self.matrix if device is None else self.matrix | {"device": device}
        quote = shlex.quote if quoted else str
        return _PLACEHOLDER.sub(lambda found: quote(values[found[1]]) if found[1] in values else found[0], text)

    def variables(self, device: str | None = None) -> tuple[dict[str, str], dict[str, str]]:
        """The backend's `env` and `prepend`, with everything filled in."""
        env, prepend = (
            {name: expand(self.fill(text, device), f"{self.name}'s {name}") for name, text in canonical(table).items()}
            for table in (self.backend.env, self.backend.prepend)
        )
        return env, prepend


def expand(text: str, user: str) -> str:
    """Replaces ${NAME} and ${NAME:-default} from the environment."""

    def value(found: re.Match[str]) -> str:
        if not os.environ.get(found[1]) and found[2] is None:
            raise RunError(f"{found[1]} is not set, and {user} needs it", remedy=f"Set it: export {found[1]}=...")
        return os.environ.get(found[1]) or found[2]

    return _VARIABLE.sub(value, text)


def jobs_of(suite: Suite, name: str) -> list[Job]:
    backend = suite.backends[name]
    points = itertools.product(*backend.matrix.values())
    return [Job(name, backend, canonical(dict(zip(backend.matrix, point, strict=True)))) for point in points]


def backends_in_order(suite: Suite, chosen: Sequence[str] = ()) -> list[str]:
    """The chosen backends, or all, each after those that it needs."""
    ordered: list[str] = []

    def add(name: str) -> None:
        if name not in ordered:
            for need in suite.backends[name].needs:
                add(need)
            ordered.append(name)

    for name in chosen:
        if name not in suite.backends:
            close = difflib.get_close_matches(name, suite.backends, n=1)
            remedy = f"Did you mean {close[0]!r}?" if close else f"Its backends are {', '.join(suite.backends)}."
            raise InputError(f"suite {suite.name} has no backend {name!r}", remedy=remedy)
    for name in suite.backends:
        if name in chosen or not chosen:
            add(name)
    return ordered
