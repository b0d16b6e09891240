from datetime import timedelta

import numpy as np
import pytest

from tests.verdicts.landing import START, case


def land_steps(lab, count=30, first=0):
    """ "mm" and "mm/large" slow by 20% at c20, "mm" also got 50% faster at c10, and "add" stays as it is."""
    random = np.random.default_rng(first)
    for depth in range(first, first + count):
        slowed = 1.2 if depth >= 20 else 1
        times = {"mm": slowed * (2 if depth < 10 else 1), "mm/large": slowed, "add": 1}
        lab.commit(depth, *(case(name, time * random.normal(1, 0.005)) for name, time in times.items()))


def steps(cli, *arguments):
    return sorted((row["commit_sha"], row["benchmark"]) for row in cli("changes", *arguments, "--format", "json").rows)


def test_history_is_one_row_a_series_and_ok_run_in_commit_order(lab, sql):
    lab.commit(1, 1)
    lab.commit(4, 5, commit_time=START - timedelta(days=1))
    lab.commit(4, 6)
    lab.commit(3, 9, status="failed")
    lab.run(2, commit_sha="shallow", commit_time=START + timedelta(seconds=90))
    lab.commit(2, 3)
    lab.run(7)
    lab.run(0, started_at=START - timedelta(days=2))
    rows = sql("SELECT position, value FROM history ORDER BY position")
    assert [tuple(row.values()) for row in rows] == [(1, 0), (2, 1), (3, 2), (4, 3), (5, 5), (6, 6), (7, 7)]


def test_baselines_are_clean_on_the_baseline_branch_and_landed_once(lab, sql):
    lab.run(1)
    lab.run(2, branch="main", baseline_branch="main")
    lab.run(3, branch="anything")
    lab.run(4, baseline_branch="main")
    lab.run(5, branch="try", baseline_branch="main")
    lab.run(6, dirty=True)
    lab.run(7, content_hash="same")
    lab.run(7, content_hash="same")
    assert [row["value"] for row in sql("FROM history WHERE is_baseline ORDER BY position")] == [1, 2, 3, 4, 7]


def test_history_draws_sparklines_and_gives_programs_the_rows(lab, cli):
    for depth in range(8):
        lab.commit(depth, case("Rising[1]", depth + 1.0), case("flat", 1.0))
    lab.run(case("Rising[1]", 99.0), dirty=True)
    shown = cli("history").out
    assert "▁▂▃▄▅▆▇█  1.000 s  8.000 s  8.000 s        +700.0%" in shown
    assert "▄▄▄▄▄▄▄▄" in shown
    assert "landed twice: up to 1 a series" in shown and "leave out" not in cli("history", "flat").out
    assert "not a baseline" in cli("history", "ing[1").out
    assert [row["value"] for row in cli("history", "r*]", "-n", 2, "--format", "json").rows] == [8, 99]
    assert cli("history", "absent").code == 2


def test_an_empty_warehouse_has_no_history_and_no_changes(cli):
    assert cli("history", "--format", "json").rows == cli("changes", "--format", "json").rows == []
    assert cli("accept", "c1").code == 2


def test_changes_gives_each_step_its_range_and_size_and_groups_them_by_commit(lab, cli):
    land_steps(lab, 15, first=15)
    land_steps(lab, 15)
    rows = cli("changes", "--format", "json").rows
    assert [(row["previous_commit_sha"], row["commit_sha"], row["verdict"]) for row in rows] == [
        *[("c19", "c20", "slower")] * 2,
        ("c9", "c10", "faster"),
    ]
    assert [row["delta_pct"] for row in rows] == pytest.approx([20, 20, -50], abs=0.6)
    assert all(0.99 < row["confidence"] <= 1 for row in rows)
    assert cli("changes").out.count("Commit c20") == 1


def test_a_step_in_the_machines_noise_is_doubted_whichever_series_are_searched(lab, cli):
    random = np.random.default_rng(1)
    for depth in range(60):
        noise, machine = random.normal(0, 0.005, 6), random.normal(0, 0.01) + 0.1 * (depth >= 30)
        cases = [case(f"b{number}", 1 + machine + own) for number, own in enumerate(noise)]
        lab.commit(depth, *cases, suite="together")
        lab.commit(depth, cases[0], suite="alone")
    doubts = {row["suite"]: 1 / row["confidence"] - 1 for row in cli("changes", "b0", "--format", "json").rows}
    assert doubts["together"] == pytest.approx(10 * doubts["alone"])
    everything = cli("changes", "--suite", "together", "--format", "json").rows
    assert {row["benchmark"]: 1 / row["confidence"] - 1 for row in everything}["b0"] == doubts["together"]
    assert [row["commit_sha"] for row in everything] == ["c30"] * 6


def test_changes_ignores_other_branches_and_dirty_runs_and_says_so(lab, cli):
    for depth in range(20):
        aside = {"dirty": True} if depth % 2 else {"branch": "try", "baseline_branch": "main"}
        lab.commit(depth, 1 + (depth >= 10), case(f"new {depth}", 1.0), **(aside if depth >= 10 else {}))
    outcome = cli("changes")
    assert outcome.out == ""
    assert "Searched 1 series. 20 more have fewer than" in outcome.err
    assert "landed twice: 10." in outcome.err


def test_repeats_of_one_slow_night_are_one_spike(lab, cli):
    for depth in range(20):
        for repeat in range(8):
            lab.commit(depth, (1.3 if depth == 9 else 1) + (depth % 3 + repeat) / 1000, invocation_id=f"night {depth}")
    assert steps(cli) == []


def test_an_accepted_step_stops_alerting_until_that_is_taken_back(lab, cli):
    land_steps(lab)
    assert cli("accept", "c20", "--benchmark", "mm", "--note", "bounds checks").code == 0
    land_steps(lab, 5, first=30)
    assert steps(cli) == [("c10", "mm"), ("c20", "mm/large")]
    assert "bounds checks" in cli("changes", "--all").out
    cli("accept", "c20")
    assert steps(cli) == [("c10", "mm")]
    cli("accept", "c20", "--undo")
    assert len(steps(cli)) == 3


def test_an_acceptance_follows_its_step_to_a_backfilled_commit(lab, cli):
    land_steps(lab, 20)
    land_steps(lab, 9, first=21)
    cli("accept", "c21")
    land_steps(lab, 1, first=20)
    assert steps(cli) == [("c10", "mm")]
    assert ("c20", "mm") in steps(cli, "--all")


def test_accepting_a_commit_without_a_step_names_those_with_one(lab, cli):
    land_steps(lab)
    outcome = cli("accept", "c2")
    assert (outcome.code, "c20, c10" in outcome.err) == (2, True)


def test_imported_nightly_runs_of_one_commit_are_points_of_their_own(lab, cli):
    random = np.random.default_rng(0)
    for day in range(20):
        night = {"invocation_id": "one ingest", "started_at": START + timedelta(days=day)}
        lab.commit(day // 10, random.normal(1 + day // 10, 0.01), **night)
    assert steps(cli) == [("c1", "work")]
