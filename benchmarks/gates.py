"""How often a gate at 5% passes and fails on recorded noise, with one benchmark slowed or none.

python benchmarks/gates.py FOLDER [--gates 200] [--seed 0] [--whole-suite]

FOLDER holds recordings, as replayed_turns.py describes them.
"""

import argparse
from pathlib import Path

import numpy as np
from replayed_turns import Machine, Turns, decide, quiet_recording, read_recording
from simulated_history import print_table

PCT = 5
# How much slower one benchmark is, and in which share of B's runs.
KINDS = {
    "unchanged": (1, 1),
    "10% slower": (1.1, 1),
    "25% slower": (1.25, 1),
    "a third of the runs twice as slow": (2, 1 / 3),
}


def gate(recording, random, slowed, factor, share, drops_decided):
    columns = np.arange(recording.shape[1])

    def factors(side):
        return np.where(columns == slowed, factor if side == "b" and random.random() < share else 1, 1)

    return Turns(Machine(recording, random), factors, list(columns), PCT, drops_decided=drops_decided)


def outcome(turns):
    standings = {row["standing"] for row in turns.rows}
    return "fail" if "regression" in standings else "undecided" if "unproven" in standings else "pass"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--gates", type=int, default=200, help="of each kind, on each recording")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--whole-suite", action="store_true", help="as without run_only")
    arguments = parser.parse_args()
    random = np.random.default_rng(arguments.seed)
    recordings = {path.stem: read_recording(path) for path in sorted(arguments.folder.glob("*.csv"))}
    table = []
    for name, recording in (recordings | {"synthetic, 1%": quiet_recording(random)}).items():
        for kind, slowdown in KINDS.items():
            gates = [
                gate(recording, random, number % recording.shape[1], *slowdown, not arguments.whole_suite)
                for number in range(arguments.gates)
            ]
            decide(gates)
            outcomes = [outcome(turns) for turns in gates]
            shares = {each: f"{outcomes.count(each) / len(gates):.1%}" for each in ("pass", "fail", "undecided")}
            pairs = np.mean([row["pairs"] for turns in gates for row in turns.rows])
            table.append({"noise": name, "change": kind, **shares, "pairs a benchmark": f"{pairs:.1f}"})
    print_table(table)


if __name__ == "__main__":
    main()
