import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.simulated_noise import SHAPES, changing_size, drift, lasting_modes, noise_level, normal
from warehouse.analysis.steps import find_steps


def places(series, is_new_commit=None):
    return [step.index for step in find_steps(series, is_new_commit)]


@pytest.mark.parametrize("shape", SHAPES)
def test_steps_are_found_and_flat_series_stay_quiet_whatever_the_noise(shape):
    random = np.random.default_rng(3)
    alarms = hits = 0
    for _ in range(40):
        noise, level, place = SHAPES[shape](random, 200), noise_level(random), random.integers(20, 180)
        alarms += bool(places(np.exp(level * noise)))
        found = places(np.exp(level * (noise + 4 * (np.arange(200) >= place))))
        hits += len(found) == 1 and abs(found[0] - place) <= 3
    assert alarms <= 1
    assert hits >= 37


@pytest.mark.parametrize(
    ("series", "expected"),
    [
        ([5] * 10 + [6] * 10, [(10, 5, 6)]),
        ([0] * 10 + [3] * 10, [(10, 0, 3)]),
        ([-4] * 6 + [4] * 6 + [-4] * 6, [(6, -4, 4), (12, 4, -4)]),
        ([1] * 20 + [2] * 2, [(20, 1, 2)]),
        ([1] * 20 + [2], []),
        ([1] * 10 + [9, 9] + [1] * 10, []),
        ([12, 12, 12, 12, 12, 12, 12, 13] * 8, []),
        ([1, 1, 2, 2], []),
        ([0] * 10, []),
    ],
)
def test_series_without_noise(series, expected):
    assert [(step.index, step.before, step.after) for step in find_steps(series)] == [
        pytest.approx(step) for step in expected
    ]


def test_a_short_slow_spell_is_noise_but_a_reverted_regression_is_not():
    noise = np.random.default_rng(4).normal(1, 0.01, 60)
    spell = np.isin(np.arange(60), range(30, 35))
    assert places(noise + 0.06 * spell) == []
    assert places(noise + 0.5 * spell) == [30, 35]


@pytest.mark.parametrize(("shape", "most_alarms"), [(changing_size, 1), (drift, 12), (lasting_modes, 10)])
def test_noise_that_changes_over_time_makes_few_steps_and_hides_no_large_one(shape, most_alarms):
    random = np.random.default_rng(7)
    false, hits = [], 0
    for _ in range(30):
        noise = shape(random, 200)
        false.append([step.confidence for step in find_steps(np.exp(0.01 * noise))])
        hits += any(abs(place - 90) <= 3 for place in places(np.exp(0.01 * (noise + 30 * (np.arange(200) >= 90)))))
    assert sum(map(bool, false)) <= most_alarms
    assert sum(confidence >= 0.99 for each in false for confidence in each) <= 2
    assert hits >= 29


def test_a_small_step_is_found_in_the_quiet_part_of_a_series():
    noise = np.random.default_rng(8).normal(size=200) * np.repeat([10, 1], 100)
    assert places(np.exp(0.01 * (noise + 3 * (np.arange(200) >= 150)))) == [150]


def test_a_steady_slope_is_no_step_but_a_staircase_is():
    noise = np.random.default_rng(9).normal(size=120)
    assert places(np.exp(0.01 * (noise + np.arange(120) / 10))) == []
    assert places(np.exp(0.01 * (noise + np.arange(120) // 12 * 10))) == list(range(12, 120, 12))


def test_more_disturbed_runs_are_no_step_unless_the_undisturbed_ones_move_too():
    random = np.random.default_rng(10)
    is_late = np.arange(160) >= 80
    noise = random.normal(size=160) + is_late * (random.random(160) < 0.7) * random.uniform(5, 40, 160)
    assert places(np.exp(0.01 * noise)) == []
    assert places(np.exp(0.01 * (noise + 15 * is_late))) == [80]


def test_a_level_is_a_mode_if_the_series_keeps_visiting_it():
    noise, runs = np.random.default_rng(11).normal(size=200), np.arange(200)
    once = np.isin(runs, range(100, 115))
    often = once | np.isin(runs, [*range(20, 32), *range(55, 64), *range(140, 151), *range(170, 184)])
    assert places(np.exp(0.01 * (noise + 12 * once))) == [100, 115]
    assert places(np.exp(0.01 * (noise + 12 * often))) == []


def test_a_step_is_doubted_only_if_it_is_shared_with_series_that_share_the_noise():
    random = np.random.default_rng(12)
    own, machine, step = random.normal(size=(7, 100)), 2 * random.normal(size=100), 12 * (np.arange(100) >= 50)
    series = np.exp(0.01 * (own[0] + machine + step))

    def doubt(witnesses):
        (found,) = find_steps(series, witnesses=0.01 * witnesses)
        return 1 / found.confidence - 1

    alone, sharing = doubt(own[:0]), own[1:] + machine + step
    assert doubt(own[1:] + machine) == doubt(own[1:] + step) == doubt(sharing[:2]) == alone
    with_gaps = np.where(np.arange(100) % 7 == 0, np.nan, sharing)
    with_gaps[0, 30] = np.nan
    assert [doubt(sharing), doubt(-sharing), doubt(with_gaps)] == pytest.approx([10 * alone] * 3)


def test_confidence_is_the_share_of_steps_that_are_real():
    random = np.random.default_rng(13)
    judged = []
    for shape in [normal, SHAPES["heavy tails"], SHAPES["persistent"], drift] * 100:
        noise, place = shape(random, 100), random.integers(15, 85)
        noise[place:] += random.uniform(1, 4) * (has_step := random.random() < 0.5)
        judged += [
            (step.confidence, has_step and abs(step.index - place) <= 5) for step in find_steps(np.exp(noise / 50))
        ]
    confidences, is_real = np.array(judged).T
    for chosen in confidences < 0.95, confidences >= 0.95:
        assert chosen.sum() >= 40
        assert is_real[chosen].mean() == pytest.approx(confidences[chosen].mean(), abs=0.1)


def test_a_step_between_two_modes_has_its_true_size():
    random = np.random.default_rng(5)
    series = random.normal(1, 0.005, 200) * np.where(random.random(200) < 0.5, 1.2, 1)
    series[120:] *= 1.03
    (step,) = find_steps(series)
    assert (step.index, step.after / step.before) == (120, pytest.approx(1.03, abs=0.003))


def test_a_doubtful_place_goes_to_the_new_commit():
    series = np.random.default_rng(6).normal(1, 0.007, 40) + 0.04 * (np.arange(40) >= 21)
    series[20] = 1.019
    assert places(series) == [21]
    assert places(series, np.arange(40) % 4 == 0) == [20]


@pytest.mark.filterwarnings("error")
@given(st.lists(st.sampled_from([0, 1, 1 + 1e-9, 2, -3, 1e-300, 1e300]) | st.floats(1, 1.1), max_size=60))
def test_any_series_gives_finite_steps_in_order(series):
    steps = find_steps(series)
    assert [step.index for step in steps] == sorted({step.index for step in steps if 0 < step.index < len(series)})
    assert np.isfinite([[step.before, step.after] for step in steps]).all()
    assert all(0.5 <= step.confidence <= 1 for step in steps)
