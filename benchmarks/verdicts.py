"""False alarms, power and coverage of `ab_delta` on synthetic comparisons of 200 benchmarks.

python benchmarks/verdicts.py [--seeds 10]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats
from simulated_history import land, print_table
from simulated_noise import SHAPES, noise_level, normal, spikes

from warehouse.store.database import Database

BENCHMARKS = 200
SLOWED = 20
SLOWED_BY = 8
HISTORY = 30
SAMPLES = 30
SAMPLE_NOISE = 0.004


def troubled_past(random, count):
    """An old step and spikes, neither of them in the two runs that are compared."""
    noise = np.concatenate([spikes(random, count - 2), normal(random, 2)])
    noise[: random.integers(3, count - 4)] += random.uniform(-20, 20)
    return noise


def step_at_a(random, count):
    """A step too small to stand out, which makes the runs before A a misleading baseline."""
    return normal(random, count) + 3 * (np.arange(count) >= count - 2)


def with_history(shape):
    return shape, [f"c{number}" for number in range(HISTORY - 1)] + ["a", "b"]


def with_repeats(shape, repeats):
    return shape, ["a"] * repeats + ["b"] * repeats


SCENARIOS = {
    **{f"history, {name}": with_history(shape) for name, shape in SHAPES.items()},
    "history, old steps and spikes": with_history(troubled_past),
    "history, small step at A": with_history(step_at_a),
    "3 repeats, normal": with_repeats(normal, 3),
    "5 repeats, normal": with_repeats(normal, 5),
    "5 repeats, heavy tails": with_repeats(SHAPES["heavy tails"], 5),
    "5 repeats, spikes": with_repeats(spikes, 5),
}


def compared(times, commits):
    with tempfile.TemporaryDirectory() as folder, Database(land(Path(folder), times, commits)) as database:
        rows = database.query("FROM ab_delta('commit=a', 'commit=b') ORDER BY benchmark::INTEGER")
    return {name: np.array(rows.column(name)) for name in ("verdict", "delta_pct", "ci_low", "ci_high")}


def trial(random, shape, commits):
    levels = np.array([[noise_level(random)] for _ in range(BENCHMARKS)])
    times = np.exp(levels * [shape(random, len(commits)) for _ in range(BENCHMARKS)])
    in_b = np.array(commits) == "b"
    truth = SLOWED_BY * levels * (np.arange(BENCHMARKS)[:, None] < SLOWED)
    unchanged, changed = compared(times, commits), compared(times * (1 + truth * in_b), commits)
    a, b = (
        np.repeat(side, SAMPLES, axis=1) * random.normal(1, SAMPLE_NOISE, (BENCHMARKS, side.shape[1] * SAMPLES))
        for side in (times[:, np.array(commits) == "a"], times[:, in_b])
    )
    return {
        "alarms": np.isin(unchanged["verdict"], ["slower", "faster"]).sum(),
        "on samples": (stats.mannwhitneyu(a, b, axis=1).pvalue < 0.05).sum(),
        "found": (changed["verdict"][:SLOWED] == "slower").sum(),
        "false": np.isin(changed["verdict"][SLOWED:], ["slower", "faster"]).sum(),
        "over 10%": (changed["delta_pct"][:SLOWED] > 10).sum(),
        "covered": ((changed["ci_low"] <= 100 * truth[:, 0]) & (100 * truth[:, 0] <= changed["ci_high"])).mean(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = parser.parse_args().seeds
    table = []
    for name, (shape, commits) in SCENARIOS.items():
        trials = [trial(np.random.default_rng(seed), shape, commits) for seed in range(seeds)]
        counts = {key: np.array([each[key] for each in trials]) for key in trials[0]}
        table.append(
            {
                "noise": name,
                "unchanged: alarms": f"{counts['alarms'].mean():.1f} ({counts['alarms'].max()})",
                "Mann-Whitney on samples": f"{counts['on samples'].mean():.0f}",
                "20 slowed: found": f"{counts['found'].mean():.1f} ({counts['found'].min()})",
                "false": f"{counts['false'].mean():.1f} ({counts['false'].max()})",
                "found by a 10% threshold": f"{counts['over 10%'].mean():.1f}",
                "coverage": f"{counts['covered'].mean():.1%}",
            }
        )
    print_table(table)
    print(f"Means of {seeds} seeds, with the worst seed in brackets.")


if __name__ == "__main__":
    main()
