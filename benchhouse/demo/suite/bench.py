"""Times two small kernels, and prints a `table` file."""

import math
import operator
import os
import sys
import time
import timeit

VALUES = [index / 2000 for index in range(2000)]


def dot() -> float:
    return float(sum(map(operator.mul, VALUES, VALUES)))


def softmax() -> list[float]:
    powers = list(map(math.exp, VALUES))
    total = sum(powers)
    return [power / total for power in powers]


def spike() -> int:
    """Stands in for a busy moment: the demo leaves this file once, and the next run takes five times as long."""
    if not os.path.exists(path := os.environ.get("DEMO_SPIKE", "")):  # noqa: PTH110 (pathlib is slow to import)
        return 1
    os.remove(path)  # noqa: PTH107
    return 5


if __name__ == "__main__":
    print("benchmark,value,unit")
    for name in sys.argv[1:] or ["dot", "softmax"]:
        seconds = min(timeit.repeat(globals()[name], timer=time.process_time, repeat=30, number=10)) / 10
        print(f"{name},{1e6 * seconds * (spike() if name == 'softmax' else 1):.2f},us")
