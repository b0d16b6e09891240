"""Which layer or function explains a change. All profiles here are synthetic."""

import json
import random
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.profiles.logs import CLOSING, op, write

pytestmark = pytest.mark.slow

LOOP = "bench;main;criterion::routine::sample;criterion::bencher::Bencher<M>::iter"
USUAL = {"step;gemm": 50, "step;loss": 20, "step;loss;memcpy": 5, "step;copy;memcpy": 10, "step": 15}


def folded(name, overhead=4000, **times):
    """6,000 samples in the timing loop however long a call takes, as from a harness that runs for a fixed time."""
    times = USUAL | {stack.replace("__", ";"): time for stack, time in times.items()}
    drawn = random.Random(name).choices(list(times), list(times.values()), k=6000)
    lines = [f"{LOOP};{stack} {drawn.count(stack)}" for stack in times]
    return write(*lines, f"{LOOP} 1", f"bench;main;criterion::analysis::resample {overhead}", name=f"{name}.folded")


@pytest.fixture
def land(cli):
    def both(a, b, ratio=None, unit="s"):
        for label, profile, value in (("a", a, 1), ("b", b, ratio)):
            tables = [
                write("benchmark,value,unit,label", f"step,{value * by},{unit},{label}", name=f"{label}{by}.csv")
                for by in ((1, 1.001, 0.999) if ratio else ())
            ]
            assert cli("ingest", profile, *tables, "--label", label).code == 0

    return both


@pytest.fixture
def cause(sql):
    return lambda: [row["cause"] for row in sql("FROM ab_cause('a', 'b')")]


def test_a_function_is_scaled_by_the_measured_change(land, cli, profile):
    land(folded("a"), folded("b", overhead=9000, step__loss=50), 1.3)
    first, *others = profile("a", "--compare", "b", "--format", "json").rows
    assert (first["function"], first["is_cause"], first["callers"]) == ("loss", True, ["step"])
    assert (first["total_delta_pct"], first["scale"]) == (pytest.approx(30, abs=2.5), pytest.approx(1.3))
    assert all(abs(row["self_delta_pct"]) < 2.5 and not row["is_cause"] for row in others)
    assert "Cause: loss in step, with " in cli("compare", "a", "b").out


@pytest.mark.parametrize(
    ("times", "ratio", "unit", "expected"),
    [
        ({"step__loss__memcpy": 35}, 1.3, "s", ["memcpy in loss"]),
        ({"step__loss__check__tanhf": 30}, 1.3, "s", ["tanhf in loss"]),
        ({"step__gemm": 20}, 0.7, "s", ["gemm in step"]),
        ({"step__loss": 50}, None, "s", ["loss in step"]),
        ({}, None, "s", []),
        ({"step__loss": 50}, 1, "s", []),
        ({"step__loss": 50}, 1.3, "MB", []),
    ],
    ids=["shared callee", "new code", "faster", "no benchmark", "unchanged", "same", "memory"],
)
def test_the_function_that_is_named(land, sql, times, ratio, unit, expected):
    land(folded("a"), folded("b", **times), ratio, unit)
    causes = sql("FROM ab_functions('a', 'b') WHERE is_cause")
    assert [f"{row['function']} in {row['callers'][0]}" for row in causes] == expected


def test_a_function_that_is_all_of_a_benchmark_is_named_without_gaining_a_share(land, cause):
    land(write(f"{LOOP};loss 2999", f"{LOOP} 1", name="a"), write(f"{LOOP};loss 3001", f"{LOOP} 1", name="b"), 1.5)
    assert cause() == ["loss"]


def test_stacks_are_not_compared_with_ops(cli):
    refused = cli("profile", write(op(), CLOSING), "--compare", write("p;f 3", name="f.folded"))
    assert refused.code == 2 and "profiles of one kind" in refused.err


def test_functions_are_listed_with_their_callees_and_no_made_up_time(profile):
    rows = profile(write("p;f;f;g 3", "p;f 1", "p;h 4"), "--format", "json").rows
    assert [(row["function"], row["self_pct"], row["total_pct"], row["self_usec"]) for row in rows] == [
        ("h", 50, 50, None),
        ("g", 37.5, 37.5, None),
        ("f", 12.5, 50, None),
        ("p", 0, 100, None),
    ]


def frames_of(path):
    """Each frame's width and colour by its tooltip."""
    groups = ElementTree.parse(path).getroot().iterfind("{*}g")
    return {
        g.findtext("{*}title"): (float(g.find("{*}rect").get("width")), g.find("{*}rect").get("fill")) for g in groups
    }


def test_a_flame_graph_keeps_names_as_text(profile):
    profile(write("p;<script>a&b</script> 3", "p;h 1"), "--flame", "flame.svg")
    widths = {title: width for title, (width, _) in frames_of("flame.svg").items()}
    assert widths == {"all: 100.00%": 1180, "p: 100.00%": 1180, "<script>a&b</script>: 75.00%": 885, "h: 25.00%": 295}


def test_a_differential_flame_graph_colours_only_what_changed(land, profile):
    land(write("p;f 100", "p;g 100", name="a.txt"), write("p;f 150", "p;g 50", name="b.txt"), 2)
    profile("a", "--compare", "b", "--flame", "flame.svg")
    frames = frames_of("flame.svg")
    assert frames["f: 75.00%, adds +100.00% of the first profile's time"][1] == "hsl(5,85%,66%)"
    assert ",0%," in next(fill for title, (_, fill) in frames.items() if title.startswith("g: 25.00%"))


def transformer(name, slow=(), where="mlp", factor=4):
    """Ten calls of four layers. The `slow` ones take longer in one op, which has the same shape in all."""
    noise, clock, events = random.Random(name), count(0, 10_000), []

    def event(category, title, start, usec):
        events.append({"ph": "X", "cat": category, "name": title, "pid": 1, "tid": 1, "ts": start, "dur": usec})

    for _ in range(10):
        event("user_annotation", "model", next(clock), 130_000)
        for layer in range(4):
            event("user_annotation", f"layers.{layer}", next(clock), 29_000)
            for part, ops in (("attn", ("mm", "softmax", "norm")), ("mlp", ("mm", "gelu", "add"))):
                event("user_annotation", part, start := next(clock), 8000)
                for place, title in enumerate(ops):
                    by = factor if layer in slow and (part, place) == (where, 1) else 1
                    event("cpu_op", title, start + 1 + 2000 * place, round(200 * by * noise.gauss(1, 0.02)))
        next(clock)
    return write(json.dumps({"traceEvents": events}), name=name)


def test_the_most_specific_layer_that_explains_a_change_is_first(land, profile, cause):
    land(transformer("a.json"), transformer("b.json", slow=[2]), 1.125)
    first, *others = profile("a", "--compare", "b", "--by", "layer", "--format", "json").rows
    assert (first["layer_path"], first["ops"]) == ("model/layers.2/mlp", ["gelu"])
    assert first["cause_usec"] == pytest.approx(6000, rel=0.05)
    assert not any(row["is_cause"] for row in others)
    assert cause() == ["gelu in model/layers.2/mlp"]


def test_an_op_that_slowed_in_every_layer_is_named_alone(land, cause):
    land(transformer("a.json"), transformer("b.json", slow=range(4)), 1.5)
    assert cause() == ["gelu"]


def test_a_layer_that_got_faster_explains_no_slowdown(land, cause):
    land(transformer("a.json", slow=[2]), transformer("b.json"), 1.2)
    assert cause() == []


def test_ggml_layers_come_from_tensor_names(land, cli):
    def log(name, slow):
        lines = [
            op(title, 900 if (title, layer) == slow else 100, names=f"blk.{layer}.w x in -> out")
            for _ in range(5)
            for layer in range(4)
            for title in ("MUL_MAT", "ROPE")
        ]
        return write(*lines, CLOSING, name=name)

    land(log("a.log", None), log("b.log", ("ROPE", 3)))
    assert "Cause: ROPE in layer 3, with 100% of the change." in cli("compare", "a", "b").out


def test_layers_are_in_the_rollup_and_the_perfetto_export(profile):
    trace = transformer("a.json", slow=[2])
    first = profile(trace, "--by", "layer", "--stats", "--format", "json").rows[0]
    assert (first["layer_path"], first["layer"], first["count"]) == ("model/layers.2/mlp", 2, 30)
    profile(trace, "--perfetto", "out.json")
    events = [event for event in json.loads(Path("out.json").read_text())["traceEvents"] if event["ph"] == "X"]
    slices = [event for event in events if event["name"] == "layers.2"]
    gelu = next(event for event in events if event["name"] == "gelu" and event["args"]["layer"] == first["layer_path"])
    assert len(slices) == 10
    assert sum(each["ts"] <= gelu["ts"] < each["ts"] + each["dur"] for each in slices) == 1


@pytest.mark.parametrize(("grain", "remedy"), [("layer", "with_modules=True"), ("function", "perf script")])
def test_a_profile_without_layers_or_stacks_says_how_to_record_them(cli, grain, remedy):
    refused = cli("profile", write(op(), CLOSING), "--by", grain)
    assert refused.code == 2 and remedy in refused.err
