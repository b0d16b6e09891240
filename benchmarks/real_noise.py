"""Runs the unchanged Rust example 20 times and compares consecutive runs. Every alarm is a false one.

python benchmarks/real_noise.py --cache DIR
"""

import argparse
import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from scipy import stats
from simulated_history import print_table

import benchhouse
from warehouse.store.database import Database

EXAMPLE = Path(__file__).parent.parent / "examples" / "rust-vs-pytorch"
RUNS = 20


def measure(cache, number):
    """Criterion's result folder for this run, which is measured unless the cache has it."""
    folder, partial = cache / f"run-{number}", cache / f"partial-{number}"
    if not folder.exists():
        places = {"CRITERION_HOME": str(partial), "CARGO_TARGET_DIR": str(cache / "target")}
        brief = ["--noplot", "--warm-up-time", "0.1", "--measurement-time", "0.4"]
        command = ["cargo", "bench", "--locked", "--bench", "mlp", "--", *brief]
        subprocess.run(command, cwd=EXAMPLE, env=os.environ | places, check=True, capture_output=True)
        partial.rename(folder)
    return folder


def alarms_in(home, a, b):
    with Database(home) as database:
        pairs = list(database.query("FROM ab_delta($1, $2) WHERE is_primary", a, b))
        samples = [
            {row["series_id"]: row["samples"] for row in database.query("FROM selected_results($1)", side)}
            for side in (a, b)
        ]
    return Counter(
        {
            "pairs": len(pairs),
            "benchhouse": sum(pair["verdict"] in ("slower", "faster") for pair in pairs),
            "Mann-Whitney on samples": sum(
                stats.mannwhitneyu(samples[0][pair["series_id_a"]], samples[1][pair["series_id_b"]]).pvalue < 0.05
                for pair in pairs
            ),
            "10% threshold": sum(abs(pair["delta_pct"]) > 10 for pair in pairs),
        }
    ), pairs[0]["noise_source"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="keeps the build and the measurements")
    cache = parser.parse_args().cache.resolve()
    folders = [measure(cache, number) for number in range(RUNS)]
    totals = {}
    with tempfile.TemporaryDirectory() as home:
        for number, folder in enumerate(folders):
            benchhouse.ingest(folder, home=home, label=f"run {number}")
            if number:
                alarms, source = alarms_in(home, f"run {number - 1}", f"run {number}")
                totals.setdefault(f"as each run lands, on {source}", Counter()).update(alarms)
        for number in range(1, RUNS):
            alarms, source = alarms_in(home, f"run {number - 1}", f"run {number}")
            totals.setdefault(f"after all {RUNS}, on {source}", Counter()).update(alarms)
    print_table([{"compared": name, **{key: int(n) for key, n in counts.items()}} for name, counts in totals.items()])


if __name__ == "__main__":
    main()
