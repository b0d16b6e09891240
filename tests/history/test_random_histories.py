"""Seeded random histories in real git, with git itself as the judge."""

import random
import subprocess
from pathlib import Path

import pytest

from tests.lab.support import git
from tests.verdicts.landing import Lab, case
from warehouse.commits.branches import Baseline
from warehouse.commits.nearest import nearest_ancestors
from warehouse.commits.recording import record_commits
from warehouse.git import find_commit
from warehouse.store.database import Database

BRANCHES = ("main", "main", "one", "other")
BENCHMARKS = ("gemm", "softmax")
STEPS = 30


def ancestors(ref):
    return set(git("rev-list", ref).split())


def change(chance, number, monkeypatch):
    """One thing that people do, on a random branch and with a clock that may be years off."""
    monkeypatch.setenv(
        "GIT_COMMITTER_DATE", f"{1_700_000_000 + chance.choice([number, 0, chance.randrange(-(10**8), 10**8)])} +0000"
    )
    branch, other = chance.choice(BRANCHES), chance.choice(BRANCHES)
    git("switch", "--quiet", branch)
    action = chance.choice(["commit"] * 4 + ["merge", "merge", "fast-forward", "rebase", "amend", "reset"])
    if action == "commit":
        Path(f"file-{number}").touch()
        git("add", "-A")
    commands = {
        "commit": ["commit", "-m", f"step {number}"],
        "merge": ["merge", "--no-ff", "--no-edit", other],
        "fast-forward": ["merge", "--ff-only", other],
        "rebase": ["rebase", other],
        "amend": ["commit", "--amend", "--allow-empty", "-m", f"amended {number}"],
        "reset": ["reset", "--hard", "HEAD~1"],
    }
    # The first commit stays, so that all branches are related.
    if action not in ("amend", "reset") or len(ancestors("HEAD")) > 1:
        try:
            git(*commands[action])
        except subprocess.CalledProcessError:
            assert action == "fast-forward"
    return branch


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_history_follows_ancestry_and_the_baseline_is_the_nearest_measured_ancestor(home, monkeypatch, seed):
    chance, lab, measured = random.Random(seed), Lab(home), {name: set() for name in BENCHMARKS}
    git("commit", "--allow-empty", "-m", "first")
    for name in BRANCHES[2:]:
        git("branch", name)
    compared = 0
    with Database(home) as database:
        for number in range(STEPS):
            branch = change(chance, number, monkeypatch)
            if chance.random() < 0.3:
                continue
            head, names = find_commit(Path.cwd(), "HEAD"), chance.sample(BENCHMARKS, chance.randint(1, 2))
            record_commits(database, Path.cwd(), Baseline("main"), {head.sha: branch})
            fields = {"commit_sha": head.sha, "commit_time": head.time, "commit_depth": head.depth, "branch": branch}
            lab.run(*(case(name, 1.0) for name in names), **fields, baseline_branch="main", invocation_id=str(number))
            lab.land()
            database.snapshot.refresh()
            if number % 3 == 0:
                compared += check_baselines(database, str(number), head.sha, {name: measured[name] for name in names})
            for name in names:
                measured[name].add(head.sha)
        record_commits(database, Path.cwd(), Baseline("main"))
        check_history(database, measured)
    assert compared >= 3


def check_baselines(database, invocation, sha, measured):
    nearest = nearest_ancestors(database, sha)[1:]
    rows = database.query(
        "SELECT DISTINCT benchmark, side.commit_sha FROM baseline_sides($1, $2) AS side JOIN results USING (run_id)"
        " WHERE side = 'a' AND is_among(series_id, only_series)",
        invocation,
        nearest,
    ).values
    for name, shas in measured.items():
        eligible = shas & ancestors(sha) & ancestors("main") - {sha}
        chosen = [commit for benchmark, commit in rows if benchmark == name]
        assert len(chosen) == bool(eligible) and set(chosen) <= eligible
        assert not any(set(chosen) & ancestors(other) for other in eligible - set(chosen))
    return len(rows)


def check_history(database, measured):
    for name, shas in measured.items():
        query = "SELECT commit_sha FROM history WHERE is_baseline AND benchmark = $1 ORDER BY position"
        order = database.query(query, name).column("commit_sha")
        assert set(order) == shas & ancestors("main")
        for place, sha in enumerate(order):
            assert not (set(order[place:]) - {sha}) & ancestors(sha)
    on_baseline = database.query("SELECT commit_sha FROM commits WHERE is_on_baseline").column("commit_sha")
    stored = database.query("SELECT commit_sha FROM commits").column("commit_sha")
    assert set(on_baseline) == set(stored) & ancestors("main")
