"""Times `benchhouse profile` beside llama.cpp's ggml-hexagon-profile.py, as whole processes, on synthetic logs.

    python benchmarks/profiles.py --script ggml-hexagon-profile.py --cache FOLDER

The script is in llama.cpp's scripts/snapdragon/. The logs are written to the cache once, and take 2.5 GB.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median_high

from costs import BENCHHOUSE, Cost, cached, cost_of, in_turns, show

from benchhouse.demo.synthetic import hexagon_batches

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


def our_costs(home: Path, *arguments: str | Path, landing: bool = False) -> list[Cost]:
    """With `landing`, each repeat starts from an empty warehouse."""
    costs = []
    for _ in range(REPEATS):
        if landing:
            shutil.rmtree(home, ignore_errors=True)
        costs.append(cost_of(BENCHHOUSE, "profile", *arguments, "--home", home))
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for flag in ("--script", "--cache"):
        parser.add_argument(flag, type=Path, required=True)
    options = parser.parse_args()
    logs = {name: cached(options.cache / f"hexagon-{name}.log", lines) for name, lines in LOGS.items()}

    def race(work: str, *arguments: str | Path, landing: bool = False) -> tuple[Cost, Cost]:
        theirs, ours = in_turns(
            ROUNDS if landing else 1,
            lambda: [cost_of(sys.executable, options.script, *arguments)],
            lambda: our_costs(home, *arguments, landing=landing),
        )
        show_race(work, theirs, ours)
        return theirs, ours

    def show_race(work: str, theirs: Cost, ours: Cost) -> None:
        show(work, theirs, ours, f"{theirs.seconds / ours.seconds:.1f} times as fast")

    print("| work | script | benchhouse | result |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory(dir=options.cache) as scratch:
        home = Path(scratch) / "home"
        rollup, first = race("first report on a million ops, landing included", logs["a"], landing=True)
        stored = sum(file.stat().st_size for file in home.rglob("*") if file.is_file())
        show_race("the same report again", rollup, median_high(our_costs(home, logs["a"])))

        cost_of(BENCHHOUSE, "profile", logs["b"], "--home", home)
        race("`--filter MUL_MAT`, landed", logs["a"], "--filter", "MUL_MAT")
        race("`--compare`, both landed", logs["a"], "--compare", logs["b"])
        work = "`--timeline bubbles --filter OPBATCH` on a million lines, landing included"
        race(work, logs["trace"], "--timeline", "bubbles", "--filter", "OPBATCH", landing=True)

        long = median_high(our_costs(home, logs["long"], landing=True))
        show("first report on ten million ops, against one million", "", long, long.growth_over(first))
        show("a million ops on disk", "", f"{stored / 1e6:.1f} MB", f"{stored / OPS:.1f} bytes an op")


if __name__ == "__main__":
    main()
