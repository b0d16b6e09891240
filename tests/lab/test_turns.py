"""Runs in turns: what is repeated, when it stops, and what a bisection makes of the answers."""

import json
import shlex
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from benchmarks.replayed_turns import Machine, Turns, decide, quiet_recording
from flows.bisecting.search import search
from tests.lab.support import PYTHON, commit, write_suite

# Made-up times: the level in levels.json, give or take half a percent. `wild` goes through a cycle up to 81 times that.
BENCH = """
import json, random, sys, time
levels, calls = json.load(open("levels.json")), open(sys.argv[1], "a+")
calls.seek(0)
before = len(calls.readlines())
names = sys.argv[2:] or list(levels)
print(json.dumps(names), file=calls, flush=True)
print("benchmark\\tvalue\\tunit")
for name in names:
    noise = 3 ** (before // 2 % 5) if name == "wild" else 1
    print(f"{name}\\t{levels[name] * noise * random.uniform(0.995, 1.005)}\\tms")
"""
GATE = ("run", "--against", "HEAD~1", "--fail-on-regression", "5")


@pytest.fixture
def project(api, tmp_path_factory):
    """Commits a suite at each of the levels, and returns a function that counts the runs of each benchmark."""
    calls = tmp_path_factory.mktemp("calls") / "calls"

    def make(*levels, run_only="{names}", keys=""):
        command = f"{PYTHON} bench.py {shlex.quote(str(calls))}"
        write_suite(
            f'{keys}\n[backends.main]\nrun = "{command}"\n' + f'run_only = "{command} {run_only}"' * bool(run_only)
        )
        Path("bench.py").write_text(BENCH)
        for each in levels:
            commit({"levels.json": json.dumps(each)})
        return lambda: Counter(name for line in calls.read_text().splitlines() for name in json.loads(line))

    return make


@pytest.mark.parametrize(("run_only", "steady_runs"), [("{names}", 10), (None, 14)])
def test_only_the_undecided_go_on_and_compare_gives_the_gates_answer(cli, project, run_only, steady_runs):
    levels = {"steady [a|b] *": 1, "wild": 1}
    runs = project(levels, levels, run_only=run_only)
    done = cli(*GATE, "--max-repeats", "7")

    assert (done.code, runs()) == (2, {"steady [a|b] *": steady_runs, "wild": 14})
    assert "1 of 2 decided after 5 pairs. Left: wild. At most 2 more" in done.err
    again = cli("compare", "latest,ab_side=a", "latest,ab_side=b", "--fail-on-regression", "5")
    (line,) = [line for line in done.err.splitlines() if line.startswith("Gate undecided")]
    assert "to judge wild" in line and "% worse)" in line
    assert (again.code, line in " ".join(again.out.split())) == (2, True)


def test_the_budget_ends_a_comparison_without_a_pass(cli, project):
    runs = project({"steady": 1}, {"steady": 1}, keys='budget = "0.01s"')
    done = cli(*GATE)
    assert (done.code, runs(), "--budget raises it" in done.err) == (2, {"steady": 2}, True)
    assert cli(*GATE, "--budget", "10m").code == 0


def test_a_side_that_fails_ends_the_comparison_at_once(cli, project):
    runs = project({"steady": 1}, {"steady": None})
    assert (cli(*GATE).code, runs()) == (1, {"steady": 2})


def test_a_whole_name_selects_only_itself(cli, project):
    runs = project({"sum (8)": 1, "sum (8) again": 1, "other": 1})
    assert cli("run", "--benchmark", "sum (8)", "--repeats", "3").code == 0
    # The first run is whole, and shows the names.
    assert runs() == {"sum (8)": 3, "sum (8) again": 1, "other": 1}
    unknown = cli("run", "--benchmark", "product")
    assert (unknown.code, "no benchmark that fits 'product'" in unknown.err) == (2, True)


@pytest.mark.slow
def test_a_quiet_machine_is_decided_in_six_pairs_and_a_slow_spell_is_no_regression():
    random = np.random.default_rng(0)
    quiet = quiet_recording(random, benchmarks=2)
    spells = quiet * np.where(np.arange(600) // 7 % 2, 1.8, 1)[:, None]
    factors = {"a": 1, "b": np.array([1, 1.25])}.get
    gates = [Turns(Machine(recording, random), factors, [0, 1], 5) for recording in [quiet] * 5 + [spells] * 5]
    decide(gates)
    assert [turns.pairs for turns in gates[:5]] == [6] * 5
    standings = {(row["benchmark"], row["standing"]) for turns in gates for row in turns.rows}
    assert standings == {("0", "cleared"), ("1", "regression")}


def answers(level, *lies):
    """Stands in for runs in turns. The comparisons with the numbers in `lies` see no change."""
    asked = []

    def compare(older, newer, pct):
        asked.append((older, newer))
        change = 0 if len(asked) in lies else level(int(newer)) - level(int(older))
        return {"worse_pct": change, "standing": "regression" if change >= pct else "cleared"}

    return compare, asked


COMMITS = [str(number) for number in range(17)]


@pytest.mark.parametrize("guilty", [1, 8, 16])
def test_a_search_ends_with_new_runs_of_the_commit_and_its_parent(guilty):
    compare, asked = answers(lambda commit: 20 * (commit >= guilty))
    found, step = search(COMMITS, 20, compare), (str(guilty - 1), str(guilty))
    assert ((found.before, found.after), found.is_confirmed, asked[4:]) == (step, True, [step])


def test_a_search_that_was_misled_starts_over():
    found = search(COMMITS, 20, answers(lambda commit: 20 * (commit >= 3), 1)[0])
    assert (found.after, found.is_confirmed) == ("3", True)


def test_a_drift_gives_a_range_and_no_commit():
    found = search(COMMITS, 16, answers(lambda commit: commit)[0])
    assert (found.before, found.after, found.is_confirmed) == ("0", "8", False)
