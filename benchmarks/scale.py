"""Times whole commands on synthetic warehouses of 1,000 and 10,000 runs, beside `python -c "import duckdb"`.

    python benchmarks/scale.py --cache FOLDER

Each run has 100 results, and every tenth has a profile of 50,000 ops. Runs land through the usual assembly, ten to a
commit, and the last 19 singly. Only the automatic compaction touches them.
"""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from warehouse.loading.assembly import RunAssembly
from warehouse.loading.run import Run, short_hash
from warehouse.readers.input.source import Source
from warehouse.readers.records import Case, Facts, Frame, Metric, Reader, Record
from warehouse.store.database import Database
from warehouse.store.landing import Landing

SIZES = (1_000, 10_000)
RESULTS = 100
OPS = 50_000
OP_GROUPS = 60
RUNS_A_COMMIT = 10
START = datetime(2020, 1, 1, tzinfo=UTC)

YARDSTICK = '`python -c "import duckdb"`'
EMPTY_INGEST = "`ingest` of one small file, empty warehouse"
# Each command, and what it is measured against.
COMMANDS = {
    "`sql`: one series' history": YARDSTICK,
    "`compare` of two runs": YARDSTICK,
    "`sql`: op rollup over all runs": YARDSTICK,
    "`sql`: the raw ops of one run": YARDSTICK,
    "`ingest` of one small file": EMPTY_INGEST,
}


def records(numbers: range) -> Iterator[Record]:
    chance = np.random.default_rng(numbers[0])
    for number in numbers:
        facts = Facts(commit=short_hash(number), time=START + timedelta(hours=number), label=f"run-{number}")
        for index, noise in enumerate(chance.normal(1, 0.01, RESULTS).tolist()):
            time_taken = Metric(value=(index + 1) * 1e-4 * noise, estimator="mean")
            yield Case(f"kernel_{index // 4}", [time_taken], {"size": 4 ** (index % 4)}, run=facts)
    if numbers[0] % RUNS_A_COMMIT == 0:
        group = pl.int_range(pl.len()) % OP_GROUPS
        cycles = pl.DataFrame({"cycles": chance.lognormal(10, 1, OPS).astype("int64")})
        yield Frame(
            "ops",
            cycles.with_columns(
                op=pl.format("OP_{}", group % 12),
                dims=pl.format("4096:{}", group),
                dtypes=pl.lit("f16"),
                usec=pl.col("cycles") // 1000,
            ),
        )


def build(home: Path, runs: int) -> None:
    """Goes on where an earlier call stopped."""
    singly = runs - 2 * RUNS_A_COMMIT + 1
    starts = [*range(0, singly, RUNS_A_COMMIT), *range(singly, runs)]
    with Database(home) as database:
        landed = set(database.query("SELECT input_id FROM runs").column("input_id"))
        for numbers in map(range, starts, [*starts[1:], runs]):
            input_id = short_hash("input", numbers[0])
            if input_id not in landed:
                print(f"\rlanding run {numbers[0]:,} of {runs:,} ", end="", file=sys.stderr)
                reader = Reader("synthetic", lambda source: True, lambda source, numbers=numbers: records(numbers))
                with Landing(database, input_id) as landing:
                    assembly = RunAssembly(landing, input_id)
                    assembly.read(Source.pasted(""), [reader])
                    assembly.finish(Run(input_id, input_id, suite="synthetic"))
                    landing.commit()


def seconds(*command: object) -> float:
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
    return time.perf_counter() - start


def measure(home: Path, runs: int, rounds: int, scratch: Path) -> dict[str, float]:
    """Medians, with the commands taking turns."""
    benchhouse = Path(sys.executable).with_name("benchhouse")
    with Database(home) as database:
        ((series,),) = database.query("SELECT min(series_id) FROM stored_results").values
        assert database.query("SELECT count(*), sum(op_count) FROM runs").values == [
            (runs, runs * OPS // RUNS_A_COMMIT)
        ]
    # Files never change, so a copy made of links keeps the ingests out of the cache.
    growing = shutil.copytree(
        home, scratch / f"growing-{runs}", copy_function=lambda old, new: Path(new).hardlink_to(old)
    )
    small = scratch / "small.json"
    profiled = short_hash("input", runs // 2)
    queries = [
        ("sql", f"SELECT position, commit_sha, value FROM history WHERE series_id = '{series}' ORDER BY 1"),
        ("compare", f"run-{runs - 2}", f"run-{runs - 1}"),
        ("sql", "SELECT op, sum(count), sum(tot_usec) FROM op_rollup GROUP BY op ORDER BY 3 DESC"),
        ("sql", f"SELECT op, median(usec) FROM ops WHERE run_id = '{profiled}' GROUP BY op"),
    ]
    commands = [(benchhouse, *query, "--home", home) for query in queries]
    commands.append((benchhouse, "ingest", small, "--home", growing))
    taken: dict[str, list[float]] = {name: [] for name in (YARDSTICK, EMPTY_INGEST, *COMMANDS)}
    for number in range(rounds):
        small.write_text(json.dumps({"benchmarks": [{"name": "matmul", "mean_time_ms": 1 + random.random()}]}))
        taken[YARDSTICK].append(seconds(sys.executable, "-c", "import duckdb"))
        taken[EMPTY_INGEST].append(seconds(benchhouse, "ingest", small, "--home", scratch / f"empty-{runs}-{number}"))
        for name, command in zip(COMMANDS, commands, strict=True):
            taken[name].append(seconds(*command))
    return {name: statistics.median(values) for name, values in taken.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cache", type=Path, required=True, help="where the warehouses are built and kept")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    homes = {runs: options.cache / f"runs-{runs}" for runs in SIZES}
    for runs, home in homes.items():
        build(home, runs)
    with tempfile.TemporaryDirectory(dir=options.cache) as scratch:
        columns = [measure(home, runs, options.rounds, Path(scratch)) for runs, home in homes.items()]
    print("\n| whole process | 1,000 runs, 5 million ops | 10,000 runs, 50 million ops |\n|---|---:|---:|")
    for name in (YARDSTICK, *list(COMMANDS)[:-1], EMPTY_INGEST, list(COMMANDS)[-1]):
        against = COMMANDS.get(name)
        cells = [f"{c[name]:.2f} s" + (f", {c[name] / c[against]:.1f}×" if against else "") for c in columns]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
