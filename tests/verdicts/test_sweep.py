"""`benchhouse sweep`. The noise here is synthetic."""

import json
import random
from pathlib import Path

import pytest

from tests.verdicts.landing import Lab, case


@pytest.fixture
def lab(home):
    return Lab(home)


def rate(benchmark, value, **params):
    samples = [value * factor for factor in (0.99, 0.995, 1, 1.005, 1.01)]
    params = {key: str(setting) for key, setting in params.items()}
    return case(benchmark, None, params, samples=samples, name="speed", unit="tok/s", higher_is_better=True)


@pytest.fixture
def llama(lab):
    speeds = {(2, 64): 20, (4, 64): 38, (16, 64): 59, (2, 512): 21, (4, 512): 40, (16, 512): 60}
    swept = [
        rate("pp512", speed, threads=threads, batch=batch, model="7B") for (threads, batch), speed in speeds.items()
    ]
    lab.run(*swept, rate("tg128", 9, threads=2, batch=64, model="7B"))
    lab.land()


def standings(cli, *arguments):
    rows = cli("sweep", *arguments, "--format", "json").rows
    return [(row["benchmark"], *row["size"].values(), *row["setting"].values(), row["standing"]) for row in rows]


def test_settings_are_ranked_and_the_close_one_is_marked(cli, llama):
    assert standings(cli, "latest")[:3] == [
        ("pp512", "512", "16", "best"),
        ("pp512", "64", "16", "tied"),
        ("pp512", "512", "4", "worse"),
    ]
    report = cli("sweep", "latest").out
    assert "-1.7%" in next(line for line in report.splitlines() if "cannot be told from the best" in line)
    assert "tg128" not in report and "7B" not in report and "repeat the sweep" in report


def test_scaling_follows_a_param_in_numeric_order(cli, llama):
    rows = cli("sweep", "latest", "--by", "threads", "--format", "json").rows
    line = sorted((row for row in rows if row["others"] == {"batch": "64"}), key=lambda row: row["line_position"])
    assert [(row["along"], row["speedup"], row["efficiency_pct"]) for row in line] == [
        ("2", 1, 100),
        ("4", pytest.approx(1.9), pytest.approx(95)),
        ("16", pytest.approx(2.95), pytest.approx(36.875)),
    ]
    refused = cli("sweep", "latest", "--by", "model")
    assert refused.code == 2 and "batch, threads" in refused.err


def test_a_plot_is_a_file_of_the_named_format(cli, llama):
    assert cli("sweep", "latest", "--by", "threads", "--plot", "scaling.svg").code == 0
    assert all(text in Path("scaling.svg").read_text() for text in ("batch=512", ">threads<", "higher is better"))
    assert cli("sweep", "latest", "--plot", "ranking.png").code == 0
    assert Path("ranking.png").read_bytes().startswith(b"\x89PNG")
    assert ".svg" in cli("sweep", "latest", "--plot", "ranking.txt").err


def test_a_matrix_is_judged_on_its_repeats_and_a_failed_value_is_named(cli, lab):
    for tile, times in {"8": (10, 10.1, 9.9), "16": (9, 12, 10.2), "32": (11, 11.1, 10.9)}.items():
        for time in times:
            lab.run(time, matrix={"tile": tile}, invocation_id="one")
    alone = lab.run(status="failed", matrix={"tile": "64"}, invocation_id="one")
    lab.land()
    assert standings(cli, "latest") == [("work", "8", "best"), ("work", "16", "tied"), ("work", "32", "worse")]
    assert "not ranked: rust tile=64" in cli("sweep", "latest").out
    assert cli("sweep", alone).code == 2


def test_single_runs_of_a_matrix_show_only_a_large_gap(cli, lab):
    runs = [
        lab.run(time, matrix={"tile": tile}, invocation_id="one") for tile, time in (("a", 10), ("b", 12), ("c", 20))
    ]
    lab.land()
    assert [row[-1] for row in standings(cli, "latest")] == ["best", "tied", "worse"]
    assert "`latest` or a label selects them all" in cli("sweep", runs[0]).err


def test_a_slow_spell_that_other_settings_straddle_makes_no_setting_worse(cli, lab):
    samples = {"a": [10, 10.1, 9.9, 10, 10], "b": [10, 10, 10, 20, 20], "c": [20, 20.1, 19.9, 20, 20], "d": [900] * 5}
    lab.run(*(case("work", None, {"tile": tile}, samples=own) for tile, own in samples.items()))
    lab.land()
    assert [row[1] for row in standings(cli, "latest") if row[-1] == "worse"] == ["d"]


def test_a_smaller_problem_is_no_better_setting(cli, lab):
    times = {("8", "a"): 1, ("8", "b"): 3, ("1024", "a"): 300, ("1024", "b"): 100}
    lab.run(*(case("gemm", time, {"size": size, "tile": tile}) for (size, tile), time in times.items()))
    lab.land()
    best = [row for row in standings(cli, "latest") if row[-1] == "best"]
    assert best == [("gemm", "8", "a", "best"), ("gemm", "1024", "b", "best")]


def test_times_of_different_sizes_are_scaled_but_not_ranked(cli, lab):
    lab.run(*(case("gemm", size, {"n": str(size)}) for size in (64, 128)))
    lab.land()
    assert "--by" in cli("sweep", "latest").err
    rows = cli("sweep", "latest", "--by", "n", "--format", "json").rows
    assert [(row["along"], row["standing"], row["speedup"]) for row in rows] == [("64", None, 1), ("128", None, 0.5)]
    assert "0.50×" in cli("sweep", "latest", "--by", "n", "--plot", "sizes.svg").out


def test_params_that_a_tool_writes_into_the_name_are_one_benchmark(cli):
    results = [
        {"command": f"{tool} -j{jobs}", "mean": 1 / jobs, "times": [1 / jobs] * 3, "parameters": {"jobs": str(jobs)}}
        | {"exit_codes": [int(jobs == 4)] * 3, "stddev": 0, "median": 1 / jobs, "user": 1, "system": 0}
        for tool in ("sha1", "zip")
        for jobs in (1, 2, 4)
    ]
    Path("hyperfine.json").write_text(json.dumps({"results": results}))
    assert standings(cli, "hyperfine.json") == [
        (name, jobs, standing)
        for name in ("sha1 -j…", "zip -j…")
        for jobs, standing in (("2", "best"), ("1", "worse"), ("4", "failed"))
    ]
    Path("go.txt").write_text("".join(f"BenchmarkSum/lanes={n}-8 100 {800 // n} ns/op\n" for n in (1, 8)))
    assert [row[1:] for row in standings(cli, "go.txt")] == [("8", "best"), ("1", "worse")]


def test_of_many_equal_settings_one_in_twenty_at_most_is_called_worse(lab, sql):
    noise = random.Random(1)
    for _ in range(5):
        cases = [case(f"b{n}", noise.gauss(1, 0.02), {"tile": str(tile)}) for n in range(60) for tile in range(10)]
        lab.run(*cases, invocation_id="one")
    lab.land()
    ((worse,),) = (row.values() for row in sql("SELECT avg((standing = 'worse')::INT) FROM sweep('latest')"))
    assert worse <= 0.05
