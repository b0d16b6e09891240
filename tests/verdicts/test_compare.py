import re

import pytest

from tests.verdicts.landing import case
from warehouse.reports.comparison.report import ROWS_A_SECTION
from warehouse.store.landing import Landing


def repeat(lab, label, *times, **fields):
    """Three runs within 0.1% of the times, of benchmarks named b0, b1, …"""
    for wobble in (1, 1.001, 0.999):
        lab.run(*(case(f"b{index}", time * wobble) for index, time in enumerate(times)), label=label, **fields)


def gate(cli, pct=5):
    outcome = cli("compare", "a", "b", "--fail-on-regression", pct, "--format", "json")
    return outcome.code, outcome.err


@pytest.mark.parametrize(("time", "pct", "code"), [(1, 0, 0), (0.5, 5, 0), (1.04, 5, 0), (1.05, 5, 1), (1.04, 0, 1)])
def test_the_gate_fails_from_its_threshold_on(lab, cli, time, pct, code):
    repeat(lab, "a", 1, 1)
    repeat(lab, "b", 1, time)
    assert gate(cli, pct)[0] == code


def test_without_the_gate_a_regression_is_only_reported(lab, cli):
    repeat(lab, "a", 1e-3, 1)
    repeat(lab, "b", 2e-3, 1)
    outcome = cli("compare", "a", "b")
    assert outcome.code == 0
    assert "1 slower, 1 same. Geometric mean: +41.4%" in outcome.out
    assert "1.000 ms  2.000 ms  +100.0%" in outcome.out


def test_one_run_a_side_cannot_pass_the_gate(lab, cli):
    lab.run(1, label="a")
    lab.run(1, label="b")
    code, said = gate(cli)
    assert (code, "too little evidence to judge work +0.00% (up to 26.5% worse)" in said) == (2, True)


def test_the_gate_does_not_pass_over_a_slowdown_that_it_cannot_judge(lab, cli):
    lab.run(case("known", samples=[1, 1.01, 0.99]), case("lone", 1.0), label="a")
    lab.run(case("known", samples=[1, 1.01, 0.99]), case("lone", 1.4), label="b")
    code, said = gate(cli)
    assert (code, "lone +40.0%" in said) == (2, True)


def test_a_failed_run_of_b_fails_the_gate_and_its_results_are_not_used(lab, cli):
    repeat(lab, "a", 1)
    failed = lab.run(case("b0", 9.0), label="b", status="timeout")
    code, said = gate(cli)
    assert (code, f"{failed} (rust, timeout)" in said) == (1, True)
    repeat(lab, "b", 1)
    outcome = cli("compare", "a", "b", "--fail-on-regression", 5, "--format", "json")
    assert (outcome.code, outcome.rows[0]["runs_b"], outcome.rows[0]["verdict"]) == (1, 3, "same")


@pytest.mark.parametrize("arguments", [("a", "typo"), ("typo", "a"), ("a", "a", "--fail-on-regression", "nan")])
def test_bad_arguments_exit_2_even_where_no_run_has_results(lab, cli, arguments):
    lab.run(label="a")
    outcome = cli("compare", *arguments)
    assert (outcome.code, outcome.out, outcome.err[:6]) == (2, "", "error:")


def test_json_is_the_rows_of_ab_delta(lab, cli, deltas):
    repeat(lab, "a", 1, 2)
    repeat(lab, "b", 2, 2, 3)
    assert cli("compare", "a", "b", "--format", "json").rows == deltas()


def test_markdown_keeps_names_as_text_and_fits_a_comment(lab, cli):
    for label in "ab":
        many = [case(f"benchmark number {index}", 1.0) for index in range(2000)]
        lab.run(case("<img src=x>|*bold*", 1.0 + 0.1 * (label == "b")), *many, label=label)
    shown = cli("compare", "a", "b", "--format", "md").out
    assert r"| &lt;img src=x>\|\*bold\* |" in shown
    assert f"And {2001 - ROWS_A_SECTION} more" in shown
    assert len(shown) < 65_536


@pytest.fixture
def profiled(lab, home):
    """Timings in one backend and a profile in another. Each op is its calls and their total time."""
    sides = {
        "a": (1.0, {"MUL": (10, 100), "ROPE": (10, 50), "GONE": (1, 10), "BATCH": (1, 200)}),
        "b": (2.0, {"MUL": (15, 180), "ROPE": (10, 45), "NEW": (5, 15), "BATCH": (1, 310)}),
    }
    for label, (time, ops) in sides.items():
        repeat(lab, label, time)
        run = {"run_id": lab.run(label=label, backend="profile", op_count=20), "first_seq": 0}
        totals = [
            run | {"category": "batch" if op == "BATCH" else "op", "op": op, "calls": calls, "tot_usec": usec}
            for op, (calls, usec) in ops.items()
        ]
        lab.land()
        with Landing(home) as landing:
            landing.add("op_totals", totals)
            landing.commit()


@pytest.mark.usefixtures("profiled")
def test_ops_are_ranked_and_split_into_more_calls_and_slower_calls(sql, cli):
    rows = sql("SELECT op, share_pct, calls_usec, speed_usec, remaining_usec, between_ops_usec FROM ab_ops('a', 'b')")
    assert [tuple(row.values()) for row in rows] == [
        ("MUL", 100, 50, 30, 0, 30),
        ("NEW", 18.75, 15, 0, -15, 30),
        ("GONE", -12.5, -10, 0, -5, 30),
        ("ROPE", -6.25, 0, -5, 0, 30),
    ]
    shown = cli("compare", "a", "b").out
    assert "160.0 µs → 240.0 µs (+50.0%), of which +55.00 µs from the number of calls and +25.00 µs from" in shown
    assert "+30.00 µs in batches but outside their ops" in shown
    assert "time changed by +33.3% relative to these ops' time" in shown


def test_a_slowdown_that_noise_could_hide_does_not_pass_and_is_named_with_its_bound(lab, cli):
    for in_a, in_b in ((2, 2.6), (2.01, 2.61), (2.02, 2.59), (4, 2.6), (4.1, 2.62)):
        lab.run(case("hot", in_a), case("calm", 1 + lab.count / 1000), label="a")
        lab.run(case("hot", in_b), case("calm", 1 + lab.count / 1000), label="b")
    code, said = gate(cli)
    assert (code, "calm" in said) == (2, False)
    assert re.search(r"too little evidence to judge hot -[\d.]+% \(up to [\d.]+% worse\)", said)


def test_the_verdict_comes_first_with_the_busy_machine_beside_it(lab, cli):
    repeat(lab, "a", 1)
    repeat(lab, "b", 2, tags={"busy": "true"})
    first, _, second, *_ = cli("compare", "a", "b", "--fail-on-regression", 5).out.splitlines()
    assert first == "Gate failed: 1 benchmark slower by 5% or more: b0 +100.0%."
    assert second.endswith("the machine was busy in 3 of 6 runs")
