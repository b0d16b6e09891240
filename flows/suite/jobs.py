"""A job is one backend at one point of its matrix."""

import difflib
import itertools
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from flows.suite.config import Backend, Suite
from flows.suite.name_filters import shell_words, with_go_syntax
from warehouse.errors import InputError, RunError
from warehouse.readers.values import canonical
from warehouse.reports.cases import job_title

# ${name} is the shell's, and stays.
_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")
_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
# The longest `run_only` command, in bytes. Linux takes 128 kB in one argument, and a target's command is quoted
# twice more on its way, which can make it 25 times as long.
LONGEST_LOCAL_COMMAND = 32_000
LONGEST_REMOTE_COMMAND = 4_000


@dataclass(frozen=True)
class Job:
    """`only` has the benchmarks that are wanted, named as in the view `results`. Empty means all."""

    name: str
    backend: Backend
    matrix: dict[str, str]
    only: tuple[str, ...] = ()
    is_profile_pass: bool = False

    @property
    def lands_as(self) -> str:
        """The `backend` of its runs. A profile pass has its own, which keeps it out of the job's history."""
        return f"{self.name}:profile" if self.is_profile_pass else self.name

    @property
    def title(self) -> str:
        return job_title(self.lands_as, self.matrix)

    @property
    def profiled_benchmark(self) -> str | None:
        """The benchmark that a profile pass runs, if it runs only one."""
        return self.only[0] if self.is_profile_pass and self.uses_run_only and len(self.only) == 1 else None

    @property
    def uses_run_only(self) -> bool:
        """Whether `run_only` takes the place of `run`. It does not if the names do not fit on a command line."""
        if not (self.only and self.backend.run_only):
            return False
        longest = LONGEST_LOCAL_COMMAND if self.backend.target == "local" else LONGEST_REMOTE_COMMAND
        return all(len(script.encode()) <= longest and "\0" not in script for script in self._run_only_scripts())

    @property
    def run_templates(self) -> list[str]:
        """The commands that measure this job, as benchhouse.toml has them."""
        return self.backend.run_only if self.uses_run_only else self.backend.run

    @property
    def takes_device(self) -> bool:
        """Whether the program is told its device, on its command line or in its environment."""
        return any("{device}" in str(text) for text in (*self.run_templates, *self.backend.env.values()))

    @property
    def collect_patterns(self) -> list[str]:
        """Each `collect` glob from the suite's folder, followed by the same from where the run starts."""
        patterns = [self.fill(pattern) for pattern in self.backend.collect]
        return patterns + [os.path.normpath(f"{self.fill(self.backend.cwd)}/{pattern}") for pattern in patterns]

    def fill(self, text: str, device: str | None = None, *, quoted: bool = False) -> str:
        """Replaces {device} and the matrix's names. Other braces stay."""
        return _filled(text, self._values(device, quoted=quoted))

    def run_scripts(self, device: str) -> list[str]:
        """The commands that measure this job, with everything filled in."""
        if self.uses_run_only:
            return self._run_only_scripts(device)
        return [self.fill(command, device, quoted=True) for command in self.backend.run]

    def variables(self, device: str | None = None) -> tuple[dict[str, str], dict[str, str]]:
        """The backend's `env` and `prepend`, with everything filled in."""
        env, prepend = (
            {name: expand(self.fill(text, device), f"{self.name}'s {name}") for name, text in canonical(table).items()}
            for table in (self.backend.env, self.backend.prepend)
        )
        return env, prepend

    def _run_only_scripts(self, device: str | None = None) -> list[str]:
        values = self._values(device, quoted=True) | shell_words(self.only)
        return [_filled(with_go_syntax(command), values) for command in self.backend.run_only]

    def _values(self, device: str | None, *, quoted: bool) -> dict[str, str]:
        values = self.matrix if device is None else self.matrix | {"device": device}
        return {name: shlex.quote(value) if quoted else value for name, value in values.items()}


def _filled(text: str, values: Mapping[str, str]) -> str:
    """The text with its placeholders replaced. It takes one pass, so braces in a value stay as they are."""
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)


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
