import numpy as np
import pytest
from scipy import stats

from benchmarks.simulated_noise import SHAPES, noise_level
from tests.verdicts.landing import case

WOBBLE = [1.0, 1.01, 0.99, 1.005, 0.995, 1.012, 0.992, 1.0, 1.008, 0.99] * 2


def land_columns(lab, table, **fields):
    """A run for each row of the table, with a benchmark for each column."""
    for row in table:
        lab.run(*(case(f"b{index}", float(value)) for index, value in enumerate(row)), **fields)


def land_series(lab, series, **metric):
    """`series` gives each benchmark's values; the last two runs are labelled a and b."""
    rows = list(zip(*series.values(), strict=True))
    for row, label in zip(rows, [None] * (len(rows) - 2) + ["a", "b"], strict=True):
        lab.run(*(case(name, float(value), **metric) for name, value in zip(series, row, strict=True)), label=label)


def test_the_t_distribution_agrees_with_scipy(sql):
    rows = sql(
        "SELECT t, df, t_tail(t, df) AS tail, t_critical(df) AS critical"
        " FROM unnest($1::DOUBLE[]) AS ts (t), unnest($2::DOUBLE[]) AS dfs (df)",
        [0, 0.001, -0.3, 1, 1.96, -4, 8, 15],
        [1, 1.37, 2, 3.5, 8, 29, 198, 1e7],
    )
    for row in rows:
        assert row["tail"] == pytest.approx(2 * stats.t.sf(abs(row["t"]), row["df"]), rel=1e-3, abs=0)
        assert row["critical"] == pytest.approx(stats.t.ppf(0.975, row["df"]), rel=1e-6)


def test_repeats_get_welchs_test_and_benjamini_hochberg_as_in_scipy(lab, by_name):
    random = np.random.default_rng(1)
    a = random.normal(1, 0.01, (4, 30))
    b = random.normal(np.linspace(0.95, 1.1, 30), 0.03, (3, 30))
    land_columns(lab, a, label="a")
    land_columns(lab, b, label="b")
    rows = by_name()
    (log_a, spread_a), (log_b, spread_b) = ((np.log(x.mean(0)), stats.variation(x, ddof=1)) for x in (a, b))
    # Samples with the mean and spread that the test takes for each side's logarithm.
    welch = stats.ttest_ind(
        log_b + spread_b * stats.zscore(b, ddof=1), log_a + spread_a * stats.zscore(a, ddof=1), equal_var=False
    )
    low, high = 100 * np.expm1(welch.confidence_interval())
    expected = {"p_value": welch.pvalue, "q_value": stats.false_discovery_control(welch.pvalue)}
    for column, values in (expected | {"ci_low": low, "ci_high": high}).items():
        assert [rows[f"b{index}"][column] for index in range(30)] == pytest.approx(values, rel=1e-4, abs=1e-5)
    assert {row["noise_source"] for row in rows.values()} == {"repeats"}
    assert all((row["verdict"] in ("slower", "faster")) == (row["q_value"] <= 0.05) for row in rows.values())


def test_one_disturbed_repeat_in_five_does_not_hide_a_change(lab, deltas):
    land_columns(lab, [[1.0], [1.01], [0.99], [1.0], [1.6]], label="a")
    land_columns(lab, [[1.1], [1.11], [1.09], [1.1], [1.11]], label="b")
    (row,) = deltas()
    assert (row["verdict"], row["runs_a"], row["delta_pct"]) == ("slower", 5, pytest.approx(100 * (3.31 / 3.01 - 1)))
    assert row["reason"] == "beyond the noise in 5 and 5 repeats"


def test_repeats_are_trimmed_alike_on_both_sides_as_in_yuens_test(lab, by_name):
    random = np.random.default_rng(3)
    a, b = (random.normal(1, 0.0001, (runs, 8)) + 0.01 * (random.random((runs, 8)) < 0.1) for runs in (10, 11))
    land_columns(lab, a, label="a")
    land_columns(lab, b, label="b")
    rows = by_name()
    expected = stats.ttest_ind(a, b, equal_var=False, trim=0.2).pvalue
    assert [rows[f"b{index}"]["p_value"] for index in range(8)] == pytest.approx(expected, rel=0.02)


def test_a_slow_mode_that_one_side_met_less_often_is_no_regression(lab, deltas):
    land_columns(lab, [[value] for value in (10, 10.2, 21, 9.9, 10.1, 23, 10.3, 9.8, 10, 10.4)], label="a")
    land_columns(lab, [[value] for value in (19, 10.1, 22, 9.9, 10.2, 18, 10.3, 23, 10, 11)], label="b")
    assert deltas()[0]["verdict"] == "unsure"


@pytest.mark.parametrize(("modes", "factor", "verdict"), [(1.45, 3, "slower"), (1.18, 1.6, "unsure")])
def test_a_doubling_is_not_lost_among_many_tests(lab, by_name, modes, factor, verdict):
    table = np.ones((3, 30)) * [[1], [1], [modes]]
    land_columns(lab, table, label="a")
    land_columns(lab, table * [factor, *[1] * 29], label="b")
    slowed = by_name()["b0"]
    assert (slowed["verdict"], slowed["p_value"] < 0.005, slowed["q_value"] > 0.05) == (verdict, True, True)


def test_one_run_against_repeats_gets_students_test(lab, deltas):
    land_columns(lab, [[1.0], [1.02], [0.98]], label="a")
    lab.run(case("b0", 1.2), label="b")
    (row,) = deltas()
    assert row["p_value"] == pytest.approx(2 * stats.t.sf(np.log(1.2) / (0.02 * np.sqrt(1 / 3 + 1)), 2))


@pytest.mark.parametrize("shape", ["normal", "persistent", "two modes"])
def test_history_finds_slowdowns_without_false_alarms(lab, by_name, shape):
    random = np.random.default_rng(2)
    noise = np.array([SHAPES[shape](random, 31) for _ in range(100)])
    noise[:10, -1] += 9
    land_series(lab, {f"b{index}": np.exp(row * noise_level(random)) for index, row in enumerate(noise)})
    rows = by_name()
    assert all(rows[f"b{index}"]["verdict"] == "slower" for index in range(10))
    assert sum(rows[f"b{index}"]["verdict"] in ("slower", "faster") for index in range(10, 100)) <= 2
    assert sum(rows[f"b{index}"]["ci_low"] <= 0 <= rows[f"b{index}"]["ci_high"] for index in range(10, 100)) >= 80


def test_old_steps_and_spikes_do_not_widen_the_noise(lab, by_name):
    calm = [*WOBBLE, 1, 1.08]
    stepped = [value * (2 if index < 7 else 1) for index, value in enumerate(calm)]
    spiky = [value * (1.5 if index in (3, 12) else 1) for index, value in enumerate(calm)]
    land_series(lab, {"calm": calm, "stepped": stepped, "spiky": spiky})
    rows = by_name()
    for row in rows.values():
        assert (row["verdict"], row["noise_source"]) == ("slower", "history")
        assert row["ci_high"] == pytest.approx(rows["calm"]["ci_high"], abs=0.5)


def test_only_nearby_baseline_runs_are_history(lab, deltas):
    for index in range(60):
        lab.run(1 + index % 3)
    for value in WOBBLE * 2:
        lab.run(value, branch="main", baseline_branch="main")
        lab.run(value**40, dirty=True)
        lab.run(value**40, branch="try", baseline_branch="main")
        lab.run(value**40, status="failed")
    lab.run(1, label="a")
    lab.run(1.08, label="b")
    (row,) = deltas()
    assert row["reason"] == "beyond the noise in 40 runs of history"


def test_one_file_landed_many_times_is_no_history(lab, deltas):
    for index in range(8):
        lab.commit(index, 1, content_hash="same")
    lab.run(1, label="a")
    lab.run(1.02, label="b")
    (row,) = deltas()
    assert (row["verdict"], row["noise_source"]) == ("unsure", "assumed")


def test_one_run_a_side_convicts_only_large_changes_and_says_so(lab, by_name):
    changes = {"equal": 1, "tiny": 0.985, "small": 1.3, "large": 3}
    lab.run(*(case(name, samples=WOBBLE) for name in changes), label="a")
    lab.run(*(case(name, samples=[value * by for value in WOBBLE]) for name, by in changes.items()), label="b")
    rows = by_name()
    assert [rows[name]["verdict"] for name in changes] == ["same", "same", "unsure", "slower"]
    assert {row["noise_source"] for row in rows.values()} == {"samples"}
    assert rows["large"]["reason"] == "beyond the noise assumed for one run a side"


def test_the_spread_within_a_run_adds_to_the_assumed_noise(lab, by_name):
    for label, by in (("a", 1.0), ("b", 2.0)):
        wide = case("wide", by, low=0.2 * by, high=1.8 * by)
        lab.run(wide, case("spread", by, stddev=0.01), case("one", samples=[by]), label=label)
    assert {name: (row["verdict"], row["noise_source"]) for name, row in by_name().items()} == {
        "wide": ("unsure", "samples"),
        "spread": ("slower", "samples"),
        "one": ("slower", "assumed"),
    }


@pytest.mark.parametrize(("others", "verdict"), [(0.01, "slower"), (0.5, "unsure")])
def test_one_run_a_side_learns_the_noise_from_the_other_benchmarks(lab, by_name, others, verdict):
    land_columns(lab, [np.ones(21)], label="a")
    land_columns(lab, [[2, *np.exp(others * stats.norm.ppf(np.linspace(0.1, 0.9, 20)))]], label="b")
    assert by_name()["b0"]["verdict"] == verdict


@pytest.mark.parametrize("history", [0, 20])
@pytest.mark.parametrize("by", [0.5, 2])
def test_a_shift_of_a_whole_run_is_said_once_and_neither_fails_nor_passes(lab, cli, history, by):
    land_columns(lab, [np.roll(WOBBLE, turn)[:10] for turn in range(history)])
    land_columns(lab, [np.ones(10)], label="a")
    land_columns(lab, [by * np.array(WOBBLE[:10])], label="b")
    done = cli("compare", "a", "b", "--fail-on-regression", 5)
    said = "the whole run is 100.0% slower" if by > 1 else "the whole run is 50.0% faster"
    assert (done.code, done.out.count(said), "b3" in done.out) == (2, 1, False)
    assert {row["verdict"] for row in cli("compare", "a", "b", "--format", "json").rows} == {"unsure"}


def test_a_benchmark_can_stand_out_from_a_shift_and_half_a_suite_is_none(lab, by_name):
    land_columns(lab, [np.ones(10)], label="a")
    land_columns(lab, [[4, *[1.3] * 9]], label="b")
    land_columns(lab, [[3, 3, 3, 3, 3, 3, 1.01, 1.02, 1.01, 1.03]], label="c")
    assert [name for name, row in by_name().items() if row["verdict"] == "slower"] == ["b0"]
    assert sum(row["verdict"] == "slower" for row in by_name("label=a", "label=c").values()) == 6


def test_two_quiet_repeats_show_that_everything_got_slower(lab, by_name):
    land_columns(lab, [np.ones(10), np.full(10, 1.002)], label="a")
    land_columns(lab, [np.full(10, 1.2), np.full(10, 1.202)], label="b")
    assert {(row["verdict"], row["run_shift_pct"]) for row in by_name().values()} == {("slower", None)}


def test_slower_means_worse_whichever_way_the_metric_points(lab, sql, by_name):
    land_series(lab, {"fell": [*WOBBLE, 1, 0.5], "rose": [*WOBBLE, 1, 1.25]}, unit="t/s", higher_is_better=True)
    assert [(row["verdict"], row["delta_pct"]) for row in by_name().values()] == [("slower", -50), ("faster", 25)]
    (summary,) = sql("FROM ab_summary('a', 'b')")
    assert summary["geomean_pct"] == pytest.approx(100 * (np.sqrt(2 / 1.25) - 1))


def test_zeros_constants_and_negative_counters(lab, by_name):
    series = {
        "zero": [0] * 22,
        "from zero": [0] * 21 + [3],
        "often zero": [0, 2, 1, 0] * 5 + [0, 1],
        "to zero": [*WOBBLE, 1, 0],
        "constant": [7] * 22,
        "constant, then more": [7] * 21 + [8],
        "rounding": [0.3] * 21 + [0.1 + 0.2],
        "coarse clock": [12] * 5 + [13] + [12] * 5 + [13] + [12] * 9 + [13],
        "negative": [-value for value in WOBBLE] + [-1, -0.5],
        "across zero": [value - 1 for value in WOBBLE] + [-0.001, 0.001],
    }
    land_series(lab, series, unit="count")
    rows = by_name()
    assert {name: (row["verdict"], row["delta_pct"]) for name, row in rows.items()} == {
        "zero": ("same", 0),
        "from zero": ("slower", None),
        "often zero": ("unsure", None),
        "to zero": ("faster", -100),
        "constant": ("same", 0),
        "constant, then more": ("slower", pytest.approx(100 / 7)),
        "rounding": ("same", pytest.approx(0)),
        "coarse clock": ("unsure", pytest.approx(100 / 12)),
        "negative": ("slower", -50),
        "across zero": ("unsure", -200),
    }
    for row in rows.values():
        assert 0 <= row["q_value"] <= 1
        assert not row["value_a"] or row["ci_low"] <= row["delta_pct"] <= row["ci_high"]


def test_the_runs_just_before_a_sharpen_the_test_only_if_they_agree_with_it(lab, by_name):
    past = WOBBLE[:17]
    series = {
        "a was high": [*past, 1, 1, 1, 1.012, 1.06],
        "a was low": [*past, 1, 1, 1, 0.98, 1.012],
        "stepped at a": [*past, 1, 1, 1, 1.2, 1.2],
        "stepped back": [*past, 1, 1, 1, 0.8, 1],
    }
    land_series(lab, series)
    rows = by_name()
    assert [rows[name]["verdict"] for name in series] == ["slower", "unsure", "same", "slower"]
    assert "close to the runs just before A" in rows["a was low"]["reason"]
    high, df = rows["a was high"], 0.4 * (19 + 18)
    assert high["delta_pct"] == pytest.approx(100 * (1.06 / 1.012 - 1))
    error = np.log((100 + high["ci_high"]) / (100 + high["ci_low"])) / 2 / stats.t.ppf(0.975, df)
    pair, level = 2 * stats.t.sf([np.log(1.06 / 1.012) / error, np.log(1.06 / 1.003) / (error * np.sqrt(0.75))], 6)
    assert high["p_value"] == pytest.approx(max(level, pair / 5), rel=1e-3)
