"""Synthetic run-to-run noise of several shapes, each with a standard deviation of about 1 apart from its spikes."""

import numpy as np


def normal(random, count):
    return random.normal(size=count)


def heavy_tails(random, count):
    return random.standard_t(4, size=count) / np.sqrt(2)


def spikes(random, count):
    return normal(random, count) + (random.random(count) < 0.03) * random.uniform(5, 20, count)


def persistent(random, count, carry_over=0.6):
    noise = normal(random, count)
    for index in range(1, count):
        noise[index] = carry_over * noise[index - 1] + np.sqrt(1 - carry_over**2) * noise[index]
    return noise


def two_modes(random, count):
    share, gap = random.uniform(0.15, 0.5), random.uniform(3, 8)
    noise = normal(random, count) + gap * ((random.random(count) < share) - share)
    return noise / np.sqrt(1 + gap**2 * share * (1 - share))


SHAPES = {
    "normal": normal,
    "heavy tails": heavy_tails,
    "spikes": spikes,
    "persistent": persistent,
    "two modes": two_modes,
}


def noise_level(random):
    """From 0.4% to 4%, evenly on a log scale."""
    return 0.004 * 10 ** random.random()


def changing_size(random, count):
    """A fifth to a half of the series, at one end, is 3 to 10 times as noisy as the rest."""
    noise = normal(random, count)
    noise[int(count * random.uniform(0.2, 0.5)) :] /= random.uniform(3, 10)
    return noise[:: random.choice([-1, 1])]


def drift(random, count, speed=0.15):
    """The level walks at random, by about twice the noise over 200 runs."""
    return normal(random, count) + np.cumsum(random.normal(0, speed, count))


def in_slow_mode(random, count, stay=10, away=25):
    """Which runs fall in a mode that lasts for `stay` runs on average, and comes back after `away`."""
    is_slow = np.zeros(count, dtype=bool)
    for index in range(1, count):
        is_slow[index] = is_slow[index - 1] != (random.random() < 1 / (stay if is_slow[index - 1] else away))
    return is_slow


def lasting_modes(random, count):
    return normal(random, count) + random.uniform(6, 12) * in_slow_mode(random, count)


# Noise that changes over time. Its standard deviation is 1 from one run to the next, where it is largest.
UNSTEADY_SHAPES = {"changing size": changing_size, "drift": drift, "lasting modes": lasting_modes}
