"""Comparing across a param that the benchmarks' names hold too, from each tool's own output."""

import json
from pathlib import Path

import pytest

from tests.verdicts.landing import case


@pytest.fixture
def pairs(cli):
    """Lands a file, and gives the values that pair. Each case's value is its place in the file, from 1."""

    def compare(text, a, b, scale=1):
        Path("results.txt").write_text(text)
        assert cli("ingest", "results.txt").code == 0
        rows = cli("compare", f"latest,{a}", f"latest,{b}", "--format", "json").rows
        paired = [row for row in rows if row["runs_a"] and row["runs_b"]]
        return sorted((round(row["value_a"] * scale), round(row["value_b"] * scale)) for row in paired)

    return compare


def go(*names):
    return "pkg: k\n" + "".join(f"Benchmark{name} 10 {place} ns/op\n" for place, name in enumerate(names, 1))


def hyperfine(*cases):
    results = [
        {"command": command, "mean": place, "times": [place], "parameters": params}
        for place, (command, params) in enumerate(cases, 1)
    ]
    return json.dumps({"results": results})


def pytest_benchmark(*cases):
    benchmarks = [
        {"fullname": f"a-b/test_k.py::{name}", "params": params, "stats": {"median": place, "rounds": 1}}
        for place, (name, params) in enumerate(cases, 1)
    ]
    return json.dumps({"machine_info": {}, "benchmarks": benchmarks})


@pytest.mark.parametrize(
    ("names", "a", "b", "expected"),
    [
        ([f"G/impl={i}/n={n}-2" for i in ("x", "y") for n in (6, 64)], "impl=x", "impl=y", [(1, 3), (2, 4)]),
        ([f"G/impl={i}/n={n}-2" for i in ("x", "y") for n in (6, 64)], "n=6", "n=64", [(1, 2), (3, 4)]),
        (["G/m=2/n=2-2", "G/m=4/n=8-2"], "m=2,n=2", "m=4,n=8", [(1, 2)]),
        (["G/n=2-2", "G/n=2-4", "G/n=4-4", "G/n=4-2"], "n=2", "n=4", [(1, 4), (2, 3)]),
        (["G/n=2-2", "G/n=4-4", "H/n=4-2", "G/cold/n=4-2"], "n=2", "n=4", []),
        (["Sha/2/n=2", "Sha/4/n=4"], "n=2", "n=4", []),
    ],
)
def test_go(pairs, names, a, b, expected):
    assert pairs(go(*names), a, b, scale=1e9) == expected


@pytest.mark.parametrize(
    ("templates", "values"),
    [
        (["make -j{}", "ninja -j{}"], ("1", "16")),
        (["zip -{} file1", "zip -{} file2"], ("1", "2")),
        (["cp in{0} out{0}", "head -c {}000"], ("1", "10")),
        (["cc {} a.c", "cc {} b.c"], ("-O", "-O2 -g")),
        (["{} (a|b)*", "{} \\1 [c"], ("g++", "clang++ \\1")),
    ],
)
@pytest.mark.parametrize("backwards", [False, True])
def test_hyperfine(pairs, templates, values, backwards):
    text = hyperfine(*((template.format(value), {"p": value}) for value in values for template in templates))
    a, b = reversed(values) if backwards else values
    assert pairs(text, f"p={a}", f"p={b}") == ([(3, 1), (4, 2)] if backwards else [(1, 3), (2, 4)])


def test_hyperfine_across_two_params_and_not_across_commands(pairs):
    cases = [("t 1 1", {"m": 1, "n": 1}), ("t 2 3", {"m": 2, "n": 3}), ("u 2 1", {"m": 2, "n": 1})]
    assert pairs(hyperfine(*cases), "m=1,n=1", "m=2,n=3") == [(1, 2)]
    assert pairs(hyperfine(*cases), "m=1", "m=2") == []
    assert pairs(hyperfine(("t -1 file2", {"n": 1}), ("t -2 file1", {"n": 2})), "n=1", "n=2") == []


@pytest.mark.parametrize(
    ("names_a", "names_b", "expected"),
    [
        (["t[f-1]", "t[g-1]"], ["t[g-2]", "t[f-2]"], [(1, 4), (2, 3)]),
        (["t[f-small]", "t[g-small]"], ["t[g-large]", "t[f-large]"], [(1, 4), (2, 3)]),
        (["t[1.0]", "C::t[1]"], ["C::t[2]", "t[2.0]"], [(1, 4), (2, 3)]),
        (["t[f-1]"], ["t[g-2]"], []),
        (["t_1[1]"], ["t_2[2]"], []),
        (["t[case0]", "t[case10]"], ["t[case2]", "t[case13]"], []),
    ],
)
def test_pytest_benchmark(pairs, names_a, names_b, expected):
    cases = [(name, {"n": n}) for n, names in ((1, names_a), (2, names_b)) for name in names]
    assert pairs(pytest_benchmark(*cases), "n=1", "n=2") == expected


def test_llama_bench(pairs):
    tests = ["pp512", "tg128", "pp512 @ d512", "tg128 @ d512", "pp64"]
    text = "| model | size | params | backend | threads | test | t/s |\n" + "| --- " * 7 + "|\n"
    for place, test in enumerate(tests, 1):
        text += f"| llama 7B Q4_0 | 3.56 GiB | 6.74 B | CPU | 4 | {test} | {place}.00 ± 0.01 |\n"
    assert pairs(text, "n_depth=0", "n_depth=512") == [(1, 3), (2, 4)]
    assert pairs(text, "n_prompt=64", "n_prompt=512") == [(5, 1)]


@pytest.mark.parametrize(
    ("one", "other", "is_paired"),
    [
        ("gemm_8", "gemm_64", True),
        ("gemm 8x8x8", "gemm 64x64x64", True),
        ("gemm/8/8", "gemm/8/64", True),
        ("sha8", "sha64", False),
        ("gemm_88", "gemm_6464", False),
        ("gemm_8", "gemv_64", False),
    ],
)
def test_elsewhere_the_value_is_a_word_of_the_name(lab, deltas, one, other, is_paired):
    lab.run(case(one, 1.0, {"n": 8}), case(other, 2.0, {"n": 64}))
    expected = [(other, 100)] if is_paired else [(one, None), (other, None)]
    assert [(row["benchmark"], row["delta_pct"]) for row in deltas("n=8", "n=64")] == expected


def test_the_same_name_comes_first_and_an_unasked_param_joins_no_names(lab, deltas):
    cases = [case("layer 1", 1.0, {"n": 1}), case("layer 1", 2.0, {"n": 2}), case("layer 2", 3.0, {"n": 2})]
    lab.run(*cases)
    assert [(row["value_a"], row["value_b"]) for row in deltas("n=1", "n=2")] == [(1, 2), (None, 3)]
    lab.run(cases[0], label="a")
    lab.run(cases[2], label="b")
    assert [row["verdict"] for row in deltas()] == ["only_a", "only_b"]
