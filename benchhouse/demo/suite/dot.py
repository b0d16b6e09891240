"""Times a dot product, written in one of two ways, and prints a `table` file."""

import operator
import sys
import timeit
from functools import partial


def loop(left: list[float], right: list[float]) -> float:
    total = 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


def builtin(left: list[float], right: list[float]) -> float:
    return float(sum(map(operator.mul, left, right)))


if __name__ == "__main__":
    dot = {"loop": loop, "builtin": builtin}[sys.argv[1]]
    print("benchmark,size,value,unit")
    for size in (100, 10_000):
        values = [index / size for index in range(size)]
        calls = 500_000 // size
        for seconds in timeit.repeat(partial(dot, values, values), repeat=7, number=calls):
            print(f"dot,{size},{1e6 * seconds / calls:.3f},us")
