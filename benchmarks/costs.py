"""The time and peak memory of whole processes."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median_high

from warehouse.known_files import SETTLED_NS

BENCHHOUSE = Path(sys.executable).with_name("benchhouse")


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"

    def growth_over(self, smaller: "Cost") -> str:
        time_ratio, memory_ratio = self.seconds / smaller.seconds, self.megabytes / smaller.megabytes
        return f"{time_ratio:.1f} times the time, {memory_ratio:.2f} the memory"


def cost_of(*command: str | Path) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    complaints = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{complaints}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)


def in_turns(rounds: int, *ways: Callable[[], list[Cost]]) -> list[Cost]:
    """The median cost of each way. They take turns, so that a slow spell of the machine falls on all."""
    costs: list[list[Cost]] = [[] for _ in ways]
    for _ in range(rounds):
        for own, way in zip(costs, ways, strict=True):
            own += way()
    return list(map(median_high, costs))


def cached(path: Path, pieces) -> Path:
    """Writes the pieces of text to the path, unless an earlier run has."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".part").open("w") as part:
            part.writelines(pieces)
        Path(part.name).rename(path)
        time.sleep(SETTLED_NS / 1e9)
    return path


def show(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
