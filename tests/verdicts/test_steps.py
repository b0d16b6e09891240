import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.simulated_noise import SHAPES, noise_level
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
    assert np.isfinite([[step.before, step.after, step.confidence] for step in steps]).all()
