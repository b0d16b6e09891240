"""Plays nights of a lab on recorded noise, and counts what `investigate` finds, misses and gets wrong.

python benchmarks/nights.py RECORDING.csv [--nights 100] [--seed 0]

The recording is one as replayed_turns.py describes them. Three commits land each day. Twelve of them slow one to three
benchmarks by 15% to 40%. Three times the machine slows half of the benchmarks as much, twice with a new compiler.
git, the warehouse and the investigation are real; Prefect is left out, and a run is a row of the recording.
"""

import argparse
import io
import itertools
import tempfile
from collections import Counter
from contextlib import redirect_stderr
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from replayed_turns import Machine, Turns, decide, read_recording
from simulated_history import print_table

from flows.investigating.investigation import Investigation
from flows.suite.config import Backend
from flows.suite.jobs import Job
from warehouse.analysis.findings import Findings
from warehouse.commits.branches import Baseline
from warehouse.commits.recording import record_commits
from warehouse.git import ask_git
from warehouse.reports.comparison.causes import Causes
from warehouse.store.database import Database
from warehouse.store.landing import Landing

COMMITS_A_DAY = 3
GUILTY_COMMITS = 12
MACHINE_CHANGES = 3
JOB = Job("main", Backend(run=["true"]), {})
SERIES = {"params": {}, "occurrence": 1, "metric": "time", "is_primary": True, "higher_is_better": False}


class Lab:
    """The code's and the machine's true speed, and a `Laboratory` that measures them with the recording's noise."""

    def __init__(self, recording, random, database, shas):
        self.machine, self.database, self.shas = Machine(recording, random), database, shas
        self.code = np.ones((len(shas), recording.shape[1]))
        self.drag, self.compiler = np.ones(recording.shape[1]), 1
        self.night, self.runs_in_turns, self.results_in_turns = 0, 0, 0
        self._ids, self._tags, self._answers, self._asked = itertools.count(), {}, {}, Counter()

    def speed(self, sha):
        return self.code[self.shas.index(sha)] * self.drag

    def land(self, runs):
        """Each run is a commit, its tags, and its times by column."""
        stored, results = [], []
        for sha, tags, times in runs:
            run_id, now = f"{next(self._ids):016x}", datetime.now(UTC)
            place = {"suite": "lab", "backend": JOB.name, "host": "lab", "device": "cpu", "matrix": {}}
            code = {"commit_sha": sha, "branch": "main", "baseline_branch": "main", "dirty": False}
            invocation = f"{'investigation' if tags else 'night'} {self.night}"
            run = {"run_id": run_id, "invocation_id": invocation, "status": "ok", "result_count": len(times)}
            tags = tags | {"cc_version": str(self.compiler)}
            stored.append(run | place | code | {"tags": tags, "started_at": now, "landed_at": now, "input_part": 0})
            for column, value in times:
                series = {"series_id": f"series {column}", "benchmark": str(column)}
                results.append(SERIES | series | {"run_id": run_id, "value": value, "unit": "s", "tags": {}})
        self.database.snapshot.refresh()
        with Landing(self.database) as landing:
            landing.add("runs", stored)
            landing.add("results", results)
            landing.commit()

    def begin(self, scope, tags=None):
        self._scope, self._tags = scope, tags or {}
        self._asked.clear()

    def compare(self, job, shas, goal):
        self._asked[question := (self._scope, shas, goal.series)] += 1
        if (key := (question, self._asked[question])) not in self._answers:
            self._answers[key] = self._measure(shas[::-1] if goal.seeks_faster else shas, goal)
        return self._answers[key]

    def explain(self, job, shas, series):
        return Causes()

    def _measure(self, shas, goal):
        sides = dict(zip("ab", shas, strict=True))
        turns = Turns(
            self.machine, lambda side: self.speed(sides[side]), list(map(int, goal.benchmarks)), goal.limits.pct
        )
        decide([turns], looks_at_once=16)
        runs = itertools.groupby(turns.measured, key=lambda result: result[:2])
        tags = self._tags | {"ab_step": str(len(self._answers)), "partial": "true"}
        self.land(
            (sides[side], tags | {"ab_side": side}, [result[2:] for result in results]) for (_, side), results in runs
        )
        self.runs_in_turns += 2 * turns.pairs
        self.results_in_turns += len(turns.measured)
        return [SERIES | row for row in turns.rows]


def make_history(folder, count):
    ask_git(folder, "init", "--initial-branch=main")
    commit = "commit refs/heads/main\ncommitter benchhouse <lab@example.org> {} +0000\ndata 0\n\n"
    ask_git(folder, "fast-import", stdin="".join(commit.format(1_700_000_000 + number) for number in range(count)))
    return ask_git(folder, "rev-list", "--reverse", "main").split()


def plant(lab, random, nights):
    """Returns the guilty commits, each with its first night, and the nights on which the machine changes."""
    columns, guilty = lab.code.shape[1], {}
    for index in random.choice(np.arange(COMMITS_A_DAY, (nights - 3) * COMMITS_A_DAY), GUILTY_COMMITS, replace=False):
        lab.code[index:, random.choice(columns, random.integers(1, 4), replace=False)] *= random.uniform(1.15, 1.4)
        guilty[lab.shas[index]] = index // COMMITS_A_DAY
    return guilty, sorted(random.choice(np.arange(1, nights - 3), MACHINE_CHANGES, replace=False))


def play(recording, random, nights, folder, database):
    lab = Lab(recording, random, database, make_history(folder, nights * COMMITS_A_DAY))
    guilty, changes = plant(lab, random, nights)
    told = {}
    for lab.night in range(nights):
        if lab.night in changes:
            columns = len(lab.drag)
            lab.drag[random.choice(columns, columns // 2, replace=False)] *= random.uniform(1.15, 1.4)
            lab.compiler += lab.night != changes[1]
        tip = lab.shas[(lab.night + 1) * COMMITS_A_DAY - 1]
        record_commits(database, folder, Baseline("main"), {tip: "main"})
        lab.land([(tip, {}, list(enumerate(map(float, lab.machine.run() * lab.speed(tip)))))])
        with redirect_stderr(io.StringIO()):
            Investigation(Findings(database, "lab", (), str(lab.night)), lab, folder, lambda row: JOB).run()
        for row in database.query("FROM findings WHERE status IN ('confirmed', 'environment', 'fixed')"):
            told.setdefault((row["finding_id"], row["status"]), row | {"night": lab.night})
    return lab, guilty, changes, list(told.values())


def score(lab, guilty, changes, told, nights):
    confirmed = [row for row in told if row["status"] == "confirmed"]
    named = {row["commit_sha"]: row["night"] for row in confirmed if row["commit_sha"]}
    ranges = [row for row in confirmed if guilty.keys() & set(row["untested_shas"])]
    blamed = [row["night"] for row in told if row["status"] == "environment"]
    noticed = [night for night in changes if any(night <= later < night + 10 for later in blamed)]
    right = len(named.keys() & guilty) + len(ranges) + min(len(noticed), len(blamed))
    return {
        "named within 3 nights": sum(named.get(sha, nights + 3) < night + 3 for sha, night in guilty.items()),
        "named at all": len(named.keys() & guilty),
        "only a range": len(ranges),
        "wrong commits": len(named.keys() - guilty.keys()),
        "machine changes told": len(noticed),
        "false or repeated alerts": len(told) - right,
        "runs in turns a night": round(lab.runs_in_turns / nights),
        "as whole suites": round(lab.results_in_turns / len(lab.drag) / nights),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recording", type=Path)
    parser.add_argument("--nights", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    recording, random = read_recording(arguments.recording), np.random.default_rng(arguments.seed)
    with tempfile.TemporaryDirectory() as scratch, Database(Path(scratch, "home")) as database:
        played = play(recording, random, arguments.nights, Path(scratch), database)
    print_table([{"noise": arguments.recording.stem, **score(*played, arguments.nights)}])


if __name__ == "__main__":
    main()
