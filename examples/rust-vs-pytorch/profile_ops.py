"""Profiles the training step of mlp.py with torch.profiler, and writes a Chrome trace."""

import argparse

from mlp import SIZES, Workload
from torch.profiler import ProfilerActivity, profile

WARM_UP_STEPS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default="pytorch-trace.json")
    parser.add_argument("--steps", type=int, default=20)
    arguments = parser.parse_args()

    workload = Workload(max(SIZES))
    for _ in range(WARM_UP_STEPS):
        workload.training_step()
    with profile(activities=[ProfilerActivity.CPU], record_shapes=True) as profiler:
        for _ in range(arguments.steps):
            workload.training_step()
    profiler.export_chrome_trace(arguments.out)
    print(profiler.key_averages().table(sort_by="self_cpu_time_total", row_limit=5))


if __name__ == "__main__":
    main()
