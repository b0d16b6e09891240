"""Times a shell command. It runs on the target, with any Python 3: NAME WARMUP SAMPLES COMMAND.

A process of its own does the timing, since a child starts out with its parent's peak memory.
"""

import json
import os
import signal
import sys
import time


def run(command: str) -> "tuple[float, float, int]":
    started = time.perf_counter()
    pid = os.posix_spawnp("sh", ["sh", "-c", command], os.environ, setsigdef=[signal.SIGPIPE])
    _, status, usage = os.wait4(pid, 0)
    seconds = time.perf_counter() - started
    if status:
        sys.exit(128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status))
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main(name: str, warmup: str, samples: str, command: str) -> None:
    inherited = run(":")[2]
    for index in range(-int(warmup), int(samples)):
        seconds, cpu_seconds, peak = run(command)
        # A peak at our own level says nothing about the command.
        known_peak = peak if peak > 1.1 * inherited else None
        sample = {"benchmark": name, "seconds": seconds, "cpu_seconds": cpu_seconds, "peak_bytes": known_peak}
        if index >= 0:
            print("benchhouse-wall-time", json.dumps(sample), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
