"""`benchhouse changes` beside asv and ruptures, on 200 synthetic series of 200 runs, half of them with steps.

uv run --group bench python benchmarks/step_detection.py [--seeds 3]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import ruptures
from asv.step_detect import detect_steps
from simulated_history import land, print_table
from simulated_noise import SHAPES, UNSTEADY_SHAPES, noise_level
from step_scores import calibration, changes, paired

SERIES = 200
RUNS = 200
TOLERANCE = 3
LEAST_GAP = 15


def simulated(random, shape):
    """Every other series has one to three steps, up or down, of 2 to 5 times its noise."""
    times, truth = [], []
    for number in range(SERIES):
        noise, places = shape(random, RUNS), []
        while number % 2 and (not places or np.diff([0, *places, RUNS]).min() < LEAST_GAP):
            places = sorted(random.integers(RUNS, size=random.integers(1, 4)))
        for place in places:
            noise[place:] += random.uniform(2, 5) * random.choice([-1, 1])
        times.append(np.exp(noise * noise_level(random)))
        truth.append(places)
    return np.array(times), truth


def by_asv(times):
    return [[level[0] for level in detect_steps(list(series))[1:]] for series in times]


def by_ruptures(times):
    """Its fast search, PELT on squared error, with a penalty scaled to each series' noise."""
    logs = np.log(times)
    spreads = np.median(np.abs(np.diff(logs)), axis=1) / 0.6745 / np.sqrt(2)
    scaled = (logs - logs.mean(axis=1, keepdims=True)) / spreads[:, None]
    return [ruptures.KernelCPD("linear").fit_predict(series, pen=3 * np.log(RUNS))[:-1] for series in scaled]


def score(found, truth):
    """F1, and the share of flat series with an alarm."""
    hits = sum(len(paired(guesses, places, TOLERANCE)) for guesses, places in zip(found, truth, strict=True))
    alarms = [bool(guesses) for guesses, places in zip(found, truth, strict=True) if not places]
    return 2 * hits / (sum(map(len, found)) + sum(map(len, truth))), np.mean(alarms)


def trial(seed, shape):
    """The figures of one table row, and the confidence of each step with whether it is real."""
    times, truth = simulated(np.random.default_rng(seed), shape)
    with tempfile.TemporaryDirectory() as folder:
        home = land(Path(folder), times, [f"c{run}" for run in range(RUNS)])
        started = time.perf_counter()
        found = changes(home)
        seconds = time.perf_counter() - started
    ours = [found[str(number)] for number in range(SERIES)]
    judged = [
        (confidence, index in paired(steps, places, TOLERANCE))
        for steps, places in zip(ours, truth, strict=True)
        for index, confidence in steps.items()
    ]
    return [*score(ours, truth), seconds, *score(by_asv(times), truth), *score(by_ruptures(times), truth)], judged


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = parser.parse_args().seeds
    columns = {"F1": ".3f", "flat alarmed": ".1%", "seconds": ".1f"}
    columns |= {"asv F1": ".3f", "asv alarmed": ".1%", "ruptures F1": ".3f", "ruptures alarmed": ".1%"}
    table, judged = [], []
    for name, shape in (SHAPES | UNSTEADY_SHAPES).items():
        trials = [trial(seed, shape) for seed in range(seeds)]
        means = np.mean([figures for figures, _ in trials], axis=0)
        judged += [step for _, steps in trials for step in steps]
        table.append(
            {"noise": name} | {key: format(mean, columns[key]) for key, mean in zip(columns, means, strict=True)}
        )
    print_table(table)
    print_table(calibration(judged))
    print(f"Means of {seeds} seeds. Seconds are those of the whole `benchhouse changes` process.")


if __name__ == "__main__":
    main()
