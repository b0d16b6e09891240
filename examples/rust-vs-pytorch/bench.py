"""Times mlp.py and writes PyTorch results JSON, with raw samples."""

import argparse
import json
import statistics
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import torch
from mlp import SIZES, Workload

# As many samples, and as much time, as benches/mlp.rs takes.
SAMPLES = 20
WARM_UP_SECONDS = 0.25
MEASURING_SECONDS = 1.0


def samples_ms(work: Callable[[], object]) -> list[float]:
    """Each sample is the time per call of a loop, whose length the warm-up decides."""
    work()
    calls, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < WARM_UP_SECONDS:
        work()
        calls += 1
    loop = max(1, round(calls / elapsed * MEASURING_SECONDS / SAMPLES))
    return [round(1000 * seconds / loop, 7) for seconds in timeit.repeat(work, repeat=SAMPLES, number=loop)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("pytorch.json"))
    parser.add_argument("names", nargs="*", help="the benchmarks to time, such as mse_loss; by default all")
    arguments = parser.parse_args()

    benchmarks = []
    for size in SIZES:
        workload = Workload(size)
        for work in (workload.forward_pass, workload.mse_loss, workload.training_step):
            if arguments.names and work.__name__ not in arguments.names:
                continue
            samples = samples_ms(work)
            mean = round(statistics.fmean(samples), 7)
            print(f"{work.__name__}/{size}: {mean:.4f} ms", flush=True)
            case = {"name": work.__name__, "n_points": size, "threads": torch.get_num_threads()}
            benchmarks.append(case | {"mean_time_ms": mean, "samples_ms": samples})
    results = {"device": "cpu", "version": torch.__version__, "benchmarks": benchmarks}
    arguments.out.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
