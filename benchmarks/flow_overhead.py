"""What `benchhouse run` costs, and whether it changes a result.

    python benchmarks/flow_overhead.py

It starts `benchhouse serve`, then runs a CPU-bound C program that times itself: bare and through the flow, in
turns and in random order. It needs a C compiler.
"""

import argparse
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BENCHHOUSE = str(Path(sys.executable).with_name("benchhouse"))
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
# The server has things to do after a flow, which must not fall on the next bare run.
SETTLE_SECONDS = 2


def timed(*argv: str) -> tuple[float, str]:
    started = time.perf_counter()
    output = subprocess.run(argv, check=True, capture_output=True, text=True).stdout
    return time.perf_counter() - started, output


def bare() -> tuple[float, float]:
    """The whole time, and the program's own figure."""
    seconds, output = timed("sh", "-c", "test -x spin && ./spin")
    return seconds, float(output.split(",")[-2])


def through_the_flow() -> tuple[float, float]:
    seconds, _ = timed(BENCHHOUSE, "run")
    _, output = timed(BENCHHOUSE, "sql", "SELECT value FROM results ORDER BY started_at DESC", "--format", "json")
    return seconds, json.loads(output)[0]["value"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=20)
    pairs = parser.parse_args().pairs
    overheads, log_ratios = [], []
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["BENCHHOUSE_HOME"] = f"{folder}/home"
        Path("spin.c").write_text(PROGRAM)
        Path("benchhouse.toml").write_text(SUITE)
        with subprocess.Popen([BENCHHOUSE, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as serve:
            try:
                assert serve.stdout and serve.stdout.readline(), "serve did not start"
                through_the_flow()
                for _ in range(pairs):
                    measured = {}
                    for way in random.sample([bare, through_the_flow], 2):
                        time.sleep(SETTLE_SECONDS)
                        measured[way] = way()
                    (bare_whole, bare_own), (flow_whole, flow_own) = measured[bare], measured[through_the_flow]
                    overheads.append((flow_whole - flow_own) - (bare_whole - bare_own))
                    log_ratios.append(math.log(flow_own / bare_own))
            finally:
                serve.terminate()
    mean, margin = statistics.mean(log_ratios), 2 * statistics.stdev(log_ratios) / math.sqrt(pairs)
    low, middle, high = (100 * math.expm1(bound) for bound in (mean - margin, mean, mean + margin))
    print("| figure | measured |\n|---|---|")
    print(f"| time that `run` adds, median of {pairs} | {statistics.median(overheads):.2f} s |")
    print(f"| result under `run` against bare | {middle:+.2f}% (95%: {low:+.2f}% to {high:+.2f}%) |")


if __name__ == "__main__":
    main()
