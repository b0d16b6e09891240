"""What one more run of an instant benchmark adds to a flow, beside a whole `benchhouse ingest` of its output.

    python benchmarks/repeats.py [--earlier BENCHHOUSE]

The benchmark is in a git repository, and `benchhouse serve` is up. BENCHHOUSE is the command of another version,
which is then timed in the same run.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from costs import BENCHHOUSE, cost_of, show
from serving import served

SUITE = 'name = "instant"\n[backends.shell]\nrun = "cat result.csv"\n'
FEW, MANY = 2, 62
ROUNDS = 3


def one_more_run(command: Path, home: Path) -> float:
    with served(command, home):
        few, many = (cost_of(command, "run", "--repeats", str(repeats), "--home", home) for repeats in (FEW, MANY))
    return (many.seconds - few.seconds) / (MANY - FEW)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--earlier", type=Path)
    earlier = parser.parse_args().earlier
    versions = {"one more run": BENCHHOUSE} | ({"the same, by --earlier": earlier.resolve()} if earlier else {})
    with tempfile.TemporaryDirectory() as scratch:
        (project := Path(scratch, "project")).mkdir()
        os.chdir(project)
        Path("benchhouse.toml").write_text(SUITE)
        Path("result.csv").write_text("benchmark,value,unit\ninstant,1,us\n")
        for step in ("init -b main", "add .", "-c user.name=bench -c user.email=bench@example.com commit -m Start"):
            subprocess.run(["git", *step.split()], check=True, capture_output=True)
        homes = [Path(scratch, f"home-{number}") for number in range(len(versions))]
        rounds = [
            [
                cost_of(BENCHHOUSE, "ingest", "result.csv", "--home", Path(scratch, f"empty-{number}")).seconds,
                *map(one_more_run, versions.values(), homes),
            ]
            for number in range(ROUNDS)
        ]
    ingest, *costs = map(statistics.median, zip(*rounds, strict=True))
    print("| figure | measured |\n|---|---|")
    for name, seconds in zip(versions, costs, strict=True):
        show(name, f"{seconds:.3f} s, or {seconds / ingest:.2f} of a whole `ingest` of its output")


if __name__ == "__main__":
    main()
