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
