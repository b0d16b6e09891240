"""Which ops `compare` names as the cause of a change."""

import json
import random
from itertools import count

import pytest

from tests.profiles.logs import CLOSING, op, write

pytestmark = pytest.mark.slow

USUAL = {"mm": 400, "softmax": 200, "norm": 100, "rope": 100, "silu": 50, "add": 30, "view": 20}
CALLS = 20


def calls(seed, *, speed=1, each=CALLS, **slower):
    """The time of each call of each op, with 2% of noise."""
    noise = random.Random(seed)
    return {
        name: [round(usec * speed * slower.get(name, 1) * noise.gauss(1, 0.02)) for _ in range(each)]
        for name, usec in USUAL.items()
    }


def write_hexagon(times, name):
    lines = [op(key.split()[0].upper(), usec, dims=f"{len(key)}:1") for key in times for usec in times[key]]
    return write(*lines, CLOSING, name=name)


def write_torch(times, name):
    starts = count(0, 10**6)
    events = [
        {"ph": "X", "cat": "cpu_op", "name": key.split()[0], "pid": 1, "tid": 1, "ts": next(starts), "dur": usec}
        | {"args": {"Input Dims": [[len(key)]], "Input type": ["float"]}}
        for key in times
        for usec in times[key]
    ]
    return write(json.dumps({"schemaVersion": 1, "traceEvents": events}), name=name)


# Host ops and a device's have different typical calls. The rest of the rule is the same for both.
on_both = pytest.mark.parametrize("writer", [write_hexagon, write_torch])


@pytest.fixture
def writer():
    return write_hexagon


@pytest.fixture
def causes(cli, sql, writer):
    """Lands the profiles of each side, and benchmarks' times as three quiet repeats. Gives what each cause added."""

    def land(a, b, *benchmarks):
        for side, (label, profiles) in enumerate({"a": a, "b": b}.items()):
            paths = [writer(times, f"{label}{place}.log") for place, times in enumerate(profiles)]
            for wobble in (1, 1.001, 0.999) if benchmarks else ():
                lines = [f"b{place},{times[side] * wobble},s,{label}" for place, times in enumerate(benchmarks)]
                paths.append(write("benchmark,value,unit,label", *lines, name=f"{label}{wobble}.csv"))
            assert cli("ingest", *paths, "--label", label).code == 0
        named = "SELECT lower(op) AS op, sum(cause_usec) AS usec FROM ab_ops('a', 'b') WHERE is_cause GROUP BY ALL"
        return {row["op"]: pytest.approx(row["usec"], rel=0.1) for row in sql(named)}

    return land


@on_both
def test_a_slower_op_is_the_cause_and_a_preempted_call_is_not(causes, cli):
    after = calls(2, softmax=2)
    after["add"][3] += 90_000
    after["softmax"][5] += 50_000
    assert causes([calls(1)], [after]) == {"softmax": 200 * CALLS}
    shown = cli("compare", "a", "b").out.lower()
    assert "softmax" in shown and "100%" in shown and "add" not in shown


@pytest.mark.parametrize(("spikes", "each"), [(1, 1), (1, 2), (1, CALLS), (3, CALLS)])
@on_both
def test_preempted_calls_alone_name_nothing(causes, cli, spikes, each):
    after = calls(2, each=each)
    after["mm"][:spikes] = [50_000] * spikes
    assert causes([calls(1, each=each)], [after]) == {}
    assert "No op explains a change" in cli("compare", "a", "b").out


def test_repeats_judge_an_op_that_is_called_once(causes):
    after = [calls(seed, each=1, softmax=2) for seed in (4, 5, 6)]
    after[0]["mm"] = [50_000]
    assert causes([calls(seed, each=1) for seed in (1, 2, 3)], after) == {"softmax": 200}


def test_a_single_call_counts_as_far_as_another_shape_of_its_op_slowed(causes):
    before, after = calls(1) | {"mm once": [10_000]}, calls(2, mm=2) | {"mm once": [90_000]}
    assert causes([before], [after]) == {"mm": 400 * CALLS + 10_000}


def test_an_op_that_varies_from_run_to_run_is_no_cause(causes):
    before, after = ([calls(by, mm=by) for by in speeds] for speeds in ((1, 1.1, 2), (1.05, 1.9, 2.1)))
    assert causes(before, after) == {}


def test_a_slower_machine_and_a_longer_log_are_no_ops_doing(causes, sql):
    assert causes([calls(1)], [calls(2, speed=1.5, each=3 * CALLS)]) == {}
    assert sql("SELECT DISTINCT common_pct FROM ab_ops('a', 'b')") == [{"common_pct": pytest.approx(50, abs=3)}]


def test_more_calls_and_a_new_op_are_causes(causes):
    after = calls(2)
    after["mm"] += after["mm"][:4]
    assert causes([calls(1)], [after | {"copy": [100] * CALLS}]) == {"mm": 4 * 400, "copy": 100 * CALLS}


def test_an_op_that_slowed_in_many_shapes_is_the_cause_in_all(causes):
    shapes = [f"mm {'x' * size}" for size in range(1, 16)]
    before, after = (calls(usec) | {shape: [usec] * CALLS for shape in shapes} for usec in (100, 150))
    assert causes([before], [after]) == {"mm": 15 * 50 * CALLS}


def test_shares_of_changes_that_cancel_are_left_out(causes, sql):
    before = calls(1)
    after = {"gemm" if name == "mm" else name: times for name, times in before.items()} | {"tiny": [7]}
    assert causes([before], [after]) == {}
    assert sql("SELECT DISTINCT share_pct, remaining_pct FROM ab_ops('a', 'b')") == [
        {"share_pct": None, "remaining_pct": None}
    ]


@pytest.mark.parametrize(
    ("benchmarks", "expected"),
    [
        ([(1, 1.2)], {"softmax"}),
        ([(1, 1.2), (1, 0.9)], {"softmax", "norm"}),
        ([(1, 1)], set()),
        ([(1, 0.8)], set()),
        ([(1, 9)], set()),
    ],
    ids=["slower", "both ways", "same", "faster", "far slower than the ops"],
)
def test_a_cause_explains_what_the_benchmarks_did(causes, benchmarks, expected):
    assert causes([calls(1)], [calls(2, softmax=2, norm=0.5)], *benchmarks).keys() == expected


def test_a_speedup_has_a_cause_too(causes):
    assert causes([calls(1)], [calls(2, mm=0.5, view=1.5)], (1, 0.8)) == {"mm": -200 * CALLS}


def test_one_slow_layer_among_many_of_a_shape_is_found_on_a_device(causes):
    after = calls(2, each=200)
    after["mm"][::20] = [4400] * 10
    assert causes([calls(1, each=200)], [after]) == {"mm": 9 * 4000}


@pytest.mark.parametrize("writer", [write_torch])
def test_the_rule_outlives_the_single_calls(causes, cli, sql):
    after = calls(2, softmax=2)
    after["add"][3] += 90_000
    causes([calls(1)], [after])
    assert cli("prune", "--older-than", "0h").code == 0
    assert sql("FROM ops") == []
    assert sql("SELECT lower(op) AS op FROM ab_ops('a', 'b') WHERE is_cause") == [{"op": "softmax"}]
