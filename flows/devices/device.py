"""A device, and the means to ask a machine about its own."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from flows.targets.target import Target
from warehouse.errors import RunError

State = Literal["idle", "busy", "unhealthy"]

# Memory in use up to this share is the driver's own; more means a tenant, even one that no list shows.
IDLE_MEMORY_PCT = 10.0
COMMAND_NOT_FOUND = 127


@dataclass(frozen=True)
class Device:
    """One device. Its `identity` outlasts containers and reboots, and names its lock; a CPU needs none.

    A program that is told its device gets `program_id` and `env`; any other gets `confining_env`, which
    leaves it no other device to choose.
    """

    kind: str
    id: str
    name: str
    state: State = "idle"
    reason: str = ""
    identity: str | None = None
    other_ids: tuple[str, ...] = ()
    program_id: str = "0"
    env: Mapping[str, str] = field(default_factory=dict)
    confining_env: Mapping[str, str] = field(default_factory=dict)
    driver: str | None = None
    temperature: float | None = None
    load: float | None = None

    @property
    def title(self) -> str:
        return f"{self.kind}:{self.id}"

    @property
    def lock_name(self) -> str | None:
        return self.identity and f"{self.kind}-" + re.sub(r"[^\w-]", "_", self.identity)


class MissingToolError(RunError):
    """The machine has no tool for this kind of device, so most likely no such device."""


@dataclass(frozen=True)
class Probe:
    """Asks a machine about its devices. `env` is what the backend adds to that machine's environment."""

    machine: Target
    env: Mapping[str, str] = field(default_factory=dict)
    idle_memory_pct: float | None = None

    def output_of(self, command: str) -> str:
        answer = self.machine.ask(command)
        if answer.code == COMMAND_NOT_FOUND:
            raise MissingToolError(
                f"{command.split()[0]} is not installed on {self.machine.name}", remedy="Install it, or put it on PATH."
            )
        if answer.code:
            raise RunError(f"`{command}` failed with exit code {answer.code}: {answer.text.strip()}")
        return answer.text

    def variable(self, name: str) -> str | None:
        if name in self.env:
            return self.env[name]
        found = re.search(r"^set:(.*)", self.machine.ask(f'echo "${{{name}+set:}}${name}"').text, re.MULTILINE)
        return found[1].strip() if found else None

    def memory_in_use(self, used: float | None, total: float | None, usual_pct: float = IDLE_MEMORY_PCT) -> bool:
        limit = usual_pct if self.idle_memory_pct is None else self.idle_memory_pct
        return bool(used and total and 100 * used / total > limit)


def number_in(text: str) -> float | None:
    """The number in a tool's cell, or None for NA, -, [N/A] and other ways to say unknown."""
    found = re.match(r"\s*(\d+(?:\.\d+)?)", text)
    return float(found[1]) if found else None
