"""Which commits a confirmed slowdown is traced to, on made-up levels without noise."""

import pytest

from flows.investigating.tracing import Tracer

SERIES = {"benchmark": "b", "params": {}, "occurrence": 1, "metric": "m"}


def culprits(levels, higher_is_better=False):
    def compare(older, newer, series, pct):
        worse = 100 * (levels[int(newer)] / levels[int(older)] - 1) * (-1 if higher_is_better else 1)
        standing = "regression" if worse >= pct else "cleared"
        return [SERIES | {"worse_pct": worse, "standing": standing, "higher_is_better": higher_is_better}]

    commits = [str(number) for number in range(len(levels))]
    tracer = Tracer(compare, lambda good, bad: commits[int(good) : int(bad) + 1], 5, ())
    steps = tracer.steps(commits, compare(commits[0], commits[-1], [], 5))
    return sorted(int(step.commits[-1]) for step in steps if step.has_a_culprit)


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([10, 10, 15, 15, 18, 18], [2, 4]),
        ([10, 16, 16, 16, 10, 12], [5]),
        ([10, 12, 19.2, 19.2, 12, 12], [1]),
        ([10, 16, 19.2, 19.2, 12], [2]),
        ([10, 20, 20, 17], [1]),
        ([10, 8, 8, 13], [3]),
    ],
)
def test_each_lasting_slowdown_is_named_and_none_that_was_undone(levels, expected):
    assert culprits(levels) == expected


def test_a_rate_that_falls_twice_has_two_culprits():
    assert culprits([100, 50, 50, 44], higher_is_better=True) == [1, 3]
