"""How often `bisect` names the right commit, and a wrong one, on recorded noise.

python benchmarks/bisections.py FOLDER [--bisections 100] [--step 20] [--seed 0]

FOLDER holds recordings, as replayed_turns.py describes them. One benchmark steps at a random one of 32 commits.
"""

import argparse
from pathlib import Path

import numpy as np
from replayed_turns import Machine, Turns, decide, read_recording
from simulated_history import print_table

from flows.bisecting.bisection import SMALLEST_STEP_PCT
from flows.bisecting.search import search

COMMITS = [str(number) for number in range(33)]


class NotMeasuredError(Exception):
    """The search has come to a comparison that is still to be made."""


class Replay:
    """A bisection that starts over on the comparisons made so far, so that those of many can be decided together."""

    def __init__(self, recording, random, column, factor):
        self.machine, self.column, self.factor = Machine(recording, random), column, factor
        self.guilty = int(random.integers(1, len(COMMITS)))
        self.made = [self._turns(COMMITS[0], COMMITS[-1], SMALLEST_STEP_PCT, "is_known")]
        self.outcome = None

    def go_on(self):
        (whole,), answers = self.made[0].rows, iter(self.made[1:])

        def compare(older, newer, pct):
            if turns := next(answers, None):
                return turns.rows[0]
            self.made.append(self._turns(older, newer, pct, "is_settled"))
            raise NotMeasuredError

        if whole["verdict"] != "slower":
            self.outcome = "no step"
            return
        try:
            found = search(COMMITS, whole["worse_pct"], compare)
        except NotMeasuredError:
            return
        is_inside = int(found.before) < self.guilty <= int(found.after)
        self.outcome = "wrong" if not is_inside else "right" if found.is_confirmed else "a range"

    def _turns(self, older, newer, pct, ends_on):
        factors = {side: self.factor if int(sha) >= self.guilty else 1 for side, sha in (("a", older), ("b", newer))}
        return Turns(self.machine, factors.get, [self.column], pct, ends_on)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--bisections", type=int, default=100, help="on each recording")
    parser.add_argument("--step", type=float, default=20, help="in percent")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    random, table = np.random.default_rng(arguments.seed), []
    for path in sorted(arguments.folder.glob("*.csv")):
        recording = read_recording(path)
        replays = [
            Replay(recording, random, number % recording.shape[1], 1 + arguments.step / 100)
            for number in range(arguments.bisections)
        ]
        while going := [replay for replay in replays if not replay.outcome]:
            decide([replay.made[-1] for replay in going])
            for replay in going:
                replay.go_on()
        outcomes = [replay.outcome for replay in replays]
        pairs = np.mean([sum(turns.pairs for turns in replay.made) for replay in replays])
        counts = {each: outcomes.count(each) for each in ("right", "wrong", "a range", "no step")}
        table.append({"noise": path.stem, **counts, "pairs a bisection": f"{pairs:.0f}"})
    print_table(table)


if __name__ == "__main__":
    main()
