"""Times `benchhouse profile` beside llama.cpp's ggml-hexagon-profile.py, as whole processes, on synthetic logs.

    python benchmarks/profiles.py --script ggml-hexagon-profile.py --cache FOLDER

The script is in llama.cpp's scripts/snapdragon/. The logs are written to the cache once, and take 2.5 GB.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median_high

from benchhouse.demo.synthetic import hexagon_batches
from warehouse.known_files import SETTLED_NS

LAYERS = 28
TOKENS = 5100
OPS = TOKENS * LAYERS * 7
LOGS = {
    "a": hexagon_batches(1, {}, TOKENS, LAYERS, traced=False),
    "b": hexagon_batches(2, {"ROPE": 1.5}, TOKENS, LAYERS, traced=False),
    "trace": hexagon_batches(1, {}, 503, LAYERS, traced=True),
    "long": hexagon_batches(1, {}, 10 * TOKENS, LAYERS, traced=False),
}
REPEATS = 3
ROUNDS = 3
PROFILE = (Path(sys.executable).with_name("benchhouse"), "profile")


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def cost_of(*command: str | Path) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed")
    return Cost(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)


def our_costs(home: Path, *arguments: str | Path, landing: bool = False) -> list[Cost]:
    """With `landing`, each repeat starts from an empty warehouse."""
    costs = []
    for _ in range(REPEATS):
        if landing:
            shutil.rmtree(home, ignore_errors=True)
        costs.append(cost_of(*PROFILE, *arguments, "--home", home))
    return costs


def cached_logs(cache: Path) -> dict[str, Path]:
    cache.mkdir(parents=True, exist_ok=True)
    logs = {name: cache / f"hexagon-{name}.log" for name in LOGS}
    for name, log in logs.items():
        if not log.exists():
            with log.with_suffix(".part").open("w") as part:
                part.writelines(LOGS[name])
            Path(part.name).rename(log)
            time.sleep(SETTLED_NS / 1e9)
    return logs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for flag in ("--script", "--cache"):
        parser.add_argument(flag, type=Path, required=True)
    options = parser.parse_args()
    logs = cached_logs(options.cache)

    def in_turns(home: Path, *arguments: str | Path, landing: bool = False) -> tuple[Cost, Cost]:
        """The script's median cost and ours. They take turns, so that a slow spell of the machine falls on both."""
        theirs, ours = [], []
        for _ in range(ROUNDS):
            theirs.append(cost_of(sys.executable, options.script, *arguments))
            ours += our_costs(home, *arguments, landing=landing)
        return median_high(theirs), median_high(ours)

    def show(work: str, theirs: Cost | str, ours: Cost | str, result: str) -> None:
        print(f"| {work} | {theirs} | {ours} | {result} |", flush=True)

    def race(work: str, theirs: Cost, ours: Cost) -> None:
        show(work, theirs, ours, f"{theirs.seconds / ours.seconds:.1f} times as fast")

    print("| work | script | benchhouse | result |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory(dir=options.cache) as scratch:
        home = Path(scratch) / "home"
        rollup, first = in_turns(home, logs["a"], landing=True)
        race("first report on a million ops, landing included", rollup, first)
        stored = sum(file.stat().st_size for file in home.rglob("*") if file.is_file())
        race("the same report again", rollup, median_high(our_costs(home, logs["a"])))

        cost_of(*PROFILE, logs["b"], "--home", home)
        for work, arguments in [
            ("`--filter MUL_MAT`, landed", [logs["a"], "--filter", "MUL_MAT"]),
            ("`--compare`, both landed", [logs["a"], "--compare", logs["b"]]),
        ]:
            race(work, *in_turns(home, *arguments))

        bubbles = [logs["trace"], "--timeline", "bubbles", "--filter", "OPBATCH"]
        work = "`--timeline bubbles --filter OPBATCH` on a million lines, landing included"
        race(work, *in_turns(home, *bubbles, landing=True))

        long = median_high(our_costs(home, logs["long"], landing=True))
        growth = f"{long.seconds / first.seconds:.1f} times the time, {long.megabytes / first.megabytes:.2f} the memory"
        show("first report on ten million ops, against one million", "", long, growth)
        show("a million ops on disk", "", f"{stored / 1e6:.1f} MB", f"{stored / OPS:.1f} bytes an op")


if __name__ == "__main__":
    main()
