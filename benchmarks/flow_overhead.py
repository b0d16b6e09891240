"""What `benchhouse run` costs, and whether it changes a result.

    python benchmarks/flow_overhead.py

It starts `benchhouse serve`, then runs a CPU-bound C program that times itself: bare and through the flow, in
turns. Each flow is set against the bare runs before and after it. It needs a C compiler.
"""

import argparse
import math
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from costs import BENCHHOUSE
from serving import SETTLE_SECONDS, served

BARE = ("sh", "-c", "test -x spin && ./spin")
# Each step waits for the last, so the speed follows the core that it gets and nothing else.
PROGRAM = """
#include <stdio.h>
#include <time.h>
int main(void) {
    struct timespec began, ended;
    volatile unsigned long sink;
    unsigned long state = 1;
    clock_gettime(CLOCK_MONOTONIC, &began);
    for (long i = 0; i < 800000000; i++) state = state * 6364136223846793005 + 1;
    sink = state;
    clock_gettime(CLOCK_MONOTONIC, &ended);
    double seconds = ended.tv_sec - began.tv_sec + (ended.tv_nsec - began.tv_nsec) / 1e9;
    printf("benchmark,value,unit\\nspin,%.6f,s\\n", seconds);
}
"""
SUITE = 'name = "overhead"\n[backends.c]\nbuild = "test -x spin || cc -O1 -o spin spin.c"\nrun = "./spin"\n'


def timed(*argv: str | Path) -> tuple[float, str]:
    started = time.perf_counter()
    output = subprocess.run(argv, check=True, capture_output=True, text=True)
    return time.perf_counter() - started, output.stdout + output.stderr


def measured(*argv: str | Path) -> tuple[float, float]:
    """The time beyond the program's own, and that."""
    seconds, output = timed(*argv)
    own = float(re.search(r"^spin,([\d.]+),s$", output, re.MULTILINE)[1])
    return seconds - own, own


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pairs", type=int, default=80)
    pairs = parser.parse_args().pairs
    overheads, log_ratios = [], []
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("spin.c").write_text(PROGRAM)
        Path("benchhouse.toml").write_text(SUITE)
        with served(BENCHHOUSE, Path("home")):
            before = measured(*BARE)
            for _ in range(pairs):
                beyond, own = measured(BENCHHOUSE, "run", "--home", "home")
                time.sleep(SETTLE_SECONDS)
                after = measured(*BARE)
                overheads.append(beyond - after[0])
                log_ratios.append(math.log(own / math.sqrt(before[1] * after[1])))
                before = after
    # Neighbouring ratios share a bare run, so their covariance counts too.
    variance = statistics.variance(log_ratios) + 2 * max(0, statistics.covariance(log_ratios[1:], log_ratios[:-1]))
    mean, margin = statistics.mean(log_ratios), 2 * math.sqrt(variance / pairs)
    low, middle, high = (100 * math.expm1(bound) for bound in (mean - margin, mean, mean + margin))
    print("| figure | measured |\n|---|---|")
    print(f"| time that `run` adds, median of {pairs} | {statistics.median(overheads):.2f} s |")
    print(f"| result under `run` against bare | {middle:+.2f}% (95%: {low:+.2f}% to {high:+.2f}%) |")


if __name__ == "__main__":
    main()
