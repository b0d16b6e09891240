"""A series goes on through what is unknown, and splits on a known difference."""

import json
from pathlib import Path

import pytest

from tests.verdicts.landing import case

H100, T4 = ({"device": "cuda", "tags": {"device_name": name}} for name in ("NVIDIA H100", "Tesla T4"))


@pytest.fixture
def series(sql):
    """Each series' values in order."""
    query = "SELECT list(value ORDER BY position) AS all FROM history WHERE is_primary GROUP BY series_id ORDER BY 1"
    return lambda: [row["all"] for row in sql(query)]


def test_unlike_gpus_are_apart_and_the_first_keeps_the_id(lab, series, sql, cli):
    lab.commit(1, 1, **H100)
    (first,) = sql("SELECT series_id FROM results")
    lab.commit(2, 8, **T4), lab.commit(3, 2, **H100)
    assert series() == [[1, 2], [8]]
    assert sql("SELECT DISTINCT series_id FROM results WHERE variant = 'NVIDIA H100'") == [first]
    assert "work (Tesla T4)" in cli("history").out


def test_a_run_of_an_unknown_device_joins_the_only_known_one(lab, series):
    lab.commit(1, 1, device="cuda"), lab.commit(2, 2, **H100), lab.commit(3, 3, **H100)
    assert series() == [[1, 2, 3]]
    lab.commit(4, 8, **T4)
    assert series() == [[1], [2, 3], [8]]


def test_another_cpu_under_one_host_name_is_another_series(lab, series):
    for depth, cpu in enumerate(("EPYC 7763", "Xeon 8370C", "EPYC 7763"), 1):
        lab.commit(depth, depth, tags={"cpu": cpu})
    assert series() == [[1, 3], [2]]


def test_unlike_gpus_are_compared_only_when_asked(lab, cli):
    for value in (1, 1.01):
        lab.commit(1, value, **H100, label="fast", invocation_id="one")
    for value in (8, 8.01):
        lab.commit(2, value, **T4, label="slow", invocation_id="other")
    for a, b in (("commit=c1", "commit=c2"), ("commit=c1", "latest"), ("latest~1", "latest")):
        assert cli("compare", a, b, "--fail-on-regression", 5).code == 2
    for a, b in (("fast", "slow"), ("device_name=NVIDIA H100", "device_name=Tesla T4")):
        assert cli("compare", a, b, "--fail-on-regression", 5).code == 1


def test_the_noise_of_one_gpu_is_not_taken_from_another(lab, deltas):
    for depth in range(12):
        lab.commit(2 * depth, 1 + depth % 3 / 1000, **H100, label="a" if depth == 10 else "b" * (depth == 11))
        lab.commit(2 * depth + 1, 8 + depth % 2, **T4)
    (row,) = deltas()
    assert (row["noise_source"], row["ci_high"] < 1) == ("history", True)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ([{}, {"mmap": 1}, {"mmap": 1, "numa": 0}], [[1, 2, 3]]),
        ([{"t": 4, "b": 8, "mmap": 1}, {"t": 4, "b": 8, "load_mode": "mmap"}], [[1, 2]]),
        ([{"t": 4}, {"t": 8, "mmap": 1}], [[1], [2]]),
        ([{}, {"mmap": 1}, {"mmap": 0}], [[1], [2], [3]]),
        ([{"mmap": 1}, {"mmap": 0}, {}], [[1], [2], [3]]),
        ([{}, {"tuned": 1}, {}, {"tuned": 1}], [[1, 3], [2, 4]]),
    ],
    ids=["gained", "renamed", "known to differ", "two successors", "two predecessors", "side by side"],
)
def test_a_series_goes_on_when_a_param_comes_or_goes(lab, series, settings, expected):
    for depth, params in enumerate(settings, 1):
        lab.commit(depth, case("work", depth, params))
    assert series() == expected


def test_an_accepted_step_stays_accepted_when_its_series_changes(lab, cli):
    for depth in range(10, 22):
        lab.commit(depth, case("work", (1 if depth < 16 else 2) + depth % 3 / 1000, {"mmap": 1}), **H100)
    assert cli("accept", "c16").code == 0
    lab.commit(1, 1, **H100), lab.commit(30, case("work", 9, {"mmap": 1}), **T4)
    (step,) = cli("changes", "--all", "--format", "json").rows
    assert (step["commit_sha"], step["is_accepted"]) == ("c16", True)


def llama_bench(day, speed, **more):
    fields = {"build_commit": f"abcde{day}", "build_number": day, "model_type": "toy 1B Q8_0", "backends": "CUDA"}
    fields |= {"n_threads": 4, "n_prompt": 64, "n_gen": 0, "test_time": f"2026-03-{day}T02:00:00Z", "avg_ts": speed}
    Path(f"{day}.jsonl").write_text(json.dumps(fields | more) + "\n")
    return f"{day}.jsonl"


def test_llama_bench_goes_on_with_a_new_setting_but_not_on_another_gpu(cli, series):
    newer = {"load_mode": "mmap"}
    cli("ingest", llama_bench(10, 100, gpu_info="Tesla T4"), llama_bench(11, 70, gpu_info="Tesla T4", **newer))
    cli("ingest", llama_bench(12, 900, gpu_info="NVIDIA H100", **newer))
    assert series() == [[100, 70], [900]]


def test_a_column_in_llama_benchs_markdown_is_a_setting_off_its_default(cli, series):
    Path("1.md").write_text("| model | backend | test | t/s |\n|---|---|---|---|\n| toy 1B | CUDA | pp64 | 100 ± 1 |\n")
    Path("2.md").write_text(
        "| model | backend | fa | test | t/s |\n|---|---|---|---|---|\n| toy 1B | CUDA | 1 | pp64 | 130 ± 1 |\n"
    )
    cli("ingest", "1.md", "2.md")
    assert series() == [[100], [130]]


def test_a_speedup_is_never_across_unlike_gpus(lab, sql):
    lab.run(2, backend="pytorch", **H100), lab.run(1, **H100), lab.run(8, **T4)
    assert [row["speedup"] for row in sql("FROM rust_vs_pytorch")] == [2]
