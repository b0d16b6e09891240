"""Times `ingest` of large synthetic tables and `compare` of large runs, beside Polars turning the CSV into Parquet.

    python benchmarks/tables.py --cache FOLDER [--earlier BENCHHOUSE]

BENCHHOUSE is the command of another version, whose `compare` is then timed in the same run.
"""

import argparse
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from costs import BENCHHOUSE, Cost, cached, cost_of, in_turns, show

TO_PARQUET = "import sys, polars; polars.read_csv(sys.argv[1]).write_parquet(sys.argv[2])"
SIZES = 10
# What each table is called, its runs, its benchmarks a run, its samples a benchmark, and how often it is timed.
INGESTED = [
    ("600,000 rows: 600 samples of 1,000 benchmarks", 1, 1000, 600, 5),
    ("600,000 rows, each a benchmark of its own", 1, 600_000, 1, 5),
    ("600,000 rows: 3,000 runs of 200 benchmarks", 3000, 200, 1, 5),
    ("5 million rows, each a benchmark of its own", 1, 5_000_000, 1, 1),
]
COMPARED = 2, 50_000, 5
ROUNDS = 5


def table_lines(runs: int, benchmarks: int, samples: int) -> Iterator[str]:
    noise = random.Random(0)
    yield "benchmark,size,value,unit,label\n"
    for run in range(runs):
        for number in range(benchmarks * samples):
            kernel, power = divmod(number % benchmarks, SIZES)
            yield f"kernel_{kernel},{2**power},{(power + 1) * noise.gauss(1, 0.02):.5f},ms,r{run}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cache", type=Path, required=True, help="where the tables are written and kept")
    parser.add_argument("--earlier", type=Path)
    options = parser.parse_args()

    def table(*shape: int) -> Path:
        return cached(options.cache / f"table-{'-'.join(map(str, shape))}.csv", table_lines(*shape))

    def polars(csv: Path) -> list[Cost]:
        return [cost_of(sys.executable, "-c", TO_PARQUET, csv, Path(scratch, "polars.parquet"))]

    def ingest(csv: Path, command: Path = BENCHHOUSE, home: str = "home") -> list[Cost]:
        shutil.rmtree(Path(scratch, home), ignore_errors=True)
        return [cost_of(command, "ingest", csv, "--home", Path(scratch, home))]

    def compare(command: Path, home: str) -> list[Cost]:
        return [cost_of(command, "compare", "r0", "r1", "--home", Path(scratch, home))]

    print("| work | Polars, CSV to Parquet | benchhouse | time against Polars |\n|---|---|---|---:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, *shape, rounds in INGESTED:
            theirs, ours = in_turns(rounds, partial(polars, table(*shape)), partial(ingest, table(*shape)))
            show(f"`ingest` of {name}", theirs, ours, f"{ours.seconds / theirs.seconds:.1f}×")
        versions = {"home": BENCHHOUSE} | ({"earlier": options.earlier} if options.earlier else {})
        for home, command in versions.items():
            ingest(table(*COMPARED), command, home)
        comparisons = (partial(compare, command, home) for home, command in versions.items())
        theirs, *costs = in_turns(ROUNDS, partial(polars, table(*COMPARED)), *comparisons)
        for name, cost in zip(("`compare` of 50,000 benchmarks", "the same, by --earlier"), costs, strict=False):
            show(name, theirs, cost, f"{cost.seconds / theirs.seconds:.1f}×")


if __name__ == "__main__":
    main()
