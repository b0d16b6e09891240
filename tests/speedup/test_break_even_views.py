"""Every example is a kernel of its own in one sweep."""

import json
import math
from datetime import UTC, datetime

import pytest

import benchhouse
from tests.speedup.inputs import SPREAD, against_one_ms, criterion_text, repetitions, sweep_jsonl, write
from warehouse.store.database import Database

KERNELS = {
    "threads": repetitions("cpu", 1, threads=4) + repetitions("cpu", 4, threads=16) + repetitions("metal", 2),
    "one thread is best": repetitions("cpu", 1, threads=1) + repetitions("cpu", 4) + repetitions("metal", 2),
    "one thread only": repetitions("cpu", 10, threads=1) + repetitions("metal", 1),
    "no cpu": repetitions("metal", 1),
    "once": repetitions("cpu", 1.001, spread=[1]) + repetitions("metal", 1, spread=[1]),
    "thrice": against_one_ms({1000: 0.1}, spread=SPREAD[:3]),
    "five times": against_one_ms({1000: 0.1}, spread=SPREAD[:5]),
    "dip": against_one_ms({100: 0.5, 1000: 2, 10_000: 0.5}),
    "rise": against_one_ms({100: 8, 1000: 2, 16_000: 0.125, 100_000: 0.1}),
    "tie": against_one_ms({100: 2, 1000: 0.99, 10_000: 0.5}),
    "always": against_one_ms({100: 0.5, 1000: 0.25}),
    "never": against_one_ms({100: 4, 1000: 2}),
    "fades": against_one_ms({10: 2, 100: 0.5, 1000: 2}),
    "gap": against_one_ms({100: 2, 10_000: 0.5}) + repetitions("metal", 1, 1000) + repetitions("metal", 1, 99_999),
    "shapes": against_one_ms({1000: 0.5, 5000: 0.5}) + against_one_ms({100: 2}, S=10),
    "precisions": repetitions("cpu", 1)
    + repetitions("cpu", 3, precision="f64")
    + repetitions("metal", 2)
    + repetitions("metal", 2, precision="f64"),
    "emulated": repetitions("cpu", 3, precision="f64") + repetitions("metal", 1, precision="double-float"),
    "cuda_fft_1024": against_one_ms({1000: 0.25}, "cuda") + repetitions("hexagon", 4),
}
SIZES = ("smallest_win_elements", "largest_cpu_win_elements", "wins_from_elements", "crossover_elements", "monotonic")


@pytest.fixture(scope="module")
def rows_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    lines = [line | {"kernel": kernel} for kernel, group in KERNELS.items() for line in group]
    benchhouse.ingest(write(folder / "sweep.jsonl", sweep_jsonl(lines)), home=folder / "home")
    with Database(folder / "home") as database:
        views = {
            view.strip("()"): list(database.query(f"FROM {view} ORDER BY accelerator, params"))
            for view in ("break_even", "sweep_speedups()", "sweep_points()")
        }

    def rows(view, kernel, *columns):
        return [tuple(row[column] for column in columns) for row in views[view] if row["kernel"] == kernel]

    return rows


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        ("threads", (0.5, 4, "cpu")),
        ("one thread is best", (0.5, 1, "cpu")),
        ("one thread only", (10, 1, "accelerator")),
        ("no cpu", (None, None, "no_baseline")),
        ("once", (1.001, 8, "too_few_samples")),
        ("thrice", (10, 8, "too_few_samples")),
        ("five times", (10, 8, "accelerator")),
        ("emulated", (3, 8, "accelerator")),
    ],
)
def test_the_verdict_is_against_the_fastest_cpu_setting(rows_of, kernel, expected):
    assert rows_of("sweep_speedups", kernel, "speedup", "cpu_threads", "verdict") == [pytest.approx(expected)]


def test_one_thread_and_many_are_also_given_apart(rows_of):
    columns = ("speedup_1t", "speedup_mt", "cpu_mt_threads", "verdict_mt")
    assert rows_of("sweep_speedups", "one thread is best", *columns) == [(0.5, 2, 8, "accelerator")]
    assert rows_of("sweep_speedups", "threads", *columns) == [(None, 0.5, 4, "cpu")]
    assert rows_of("sweep_speedups", "one thread only", *columns) == [(10, None, None, "no_baseline")]


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        ("dip", (100, 1000, 10_000, 1000 * 10**0.5, False)),
        ("rise", (16_000, 1000, 16_000, 2000, True)),
        ("tie", (10_000, 100, 10_000, 10 ** (2 + math.log(2) / math.log(2 / 0.99)), True)),
        ("always", (100, None, 100, None, True)),
        ("never", (None, 1000, None, None, True)),
        ("fades", (100, 1000, None, None, False)),
        ("gap", (10_000, 100, 10_000, 1000, True)),
        ("shapes", (1000, 1000, 5000, 1000 * 5**0.5, False)),
        ("once", (None, None, None, None, True)),
        ("no cpu", (None, None, None, None, True)),
    ],
)
def test_break_even_sizes(rows_of, kernel, expected):
    assert rows_of("break_even", kernel, *SIZES) == [pytest.approx(expected)]


def test_precisions_are_not_pooled(rows_of):
    assert rows_of("sweep_points", "precisions", "accelerator", "seconds")[:2] == [("cpu", 0.001), ("cpu", 0.003)]
    assert rows_of("break_even", "precisions", "params", "max_speedup") == [
        ({"precision": "f32"}, 0.5),
        ({"precision": "f64"}, 1.5),
    ]


def test_any_accelerator_is_treated_alike(rows_of):
    assert rows_of("break_even", "cuda_fft_1024", "accelerator", "wins_from_elements", "max_speedup", "cases") == [
        ("cuda", 1000, 4, 1),
        ("hexagon", None, 0.25, 1),
    ]


def curves(sql):
    return sql("SELECT kernel, accelerator, wins_from_elements, round(crossover_elements) AS crossover FROM break_even")


SAXPY = [{"kernel": "saxpy", "accelerator": "cuda", "wins_from_elements": 4096, "crossover": 2048}]


def test_a_criterion_sweep_with_the_device_in_its_names(sql):
    cpu = [(f"saxpy/cpu/{threads}_threads/{n}", ms) for n in (1024, 4096) for threads, ms in ((1, 3), (4, 1))]
    text = criterion_text(*cpu, ("saxpy/cuda/1024", 2), ("saxpy/cuda/4096", 0.5), "copy_cpu_to_gpu/8")
    benchhouse.ingest(write("out.txt", text))
    assert curves(sql) == SAXPY
    assert sql("SELECT DISTINCT cpu_threads FROM sweep_speedups()") == [{"cpu_threads": 4}]


def test_a_sweep_of_one_run_a_device_takes_the_nearest_cpu_run(sql):
    def land(times, day, **flags):
        text = criterion_text(*zip(("saxpy/1024", "saxpy/4096"), times, strict=True))
        benchhouse.ingest(write("out.txt", text), at=datetime(2026, 3, day, tzinfo=UTC), **flags)

    land((0.1, 0.1), 1)
    land((1, 1), 8)
    land((0.2, 0.2), 9, host="another")
    land((2, 0.5), 9, device="cuda")
    assert curves(sql) == SAXPY


def test_a_kernel_sweep_never_borrows_cpu_times_from_an_unrelated_file(sql):
    benchhouse.ingest(write("cpu.jsonl", sweep_jsonl(repetitions("cpu", 5))))
    benchhouse.ingest(write("metal.jsonl", sweep_jsonl(repetitions("metal", 1))))
    assert sql("SELECT verdict FROM sweep_speedups()") == [{"verdict": "no_baseline"}]


def test_a_google_benchmark_sweep(sql):
    times = {"BM_saxpy_cpu/1024": 1, "BM_saxpy_cpu/4096": 1, "BM_saxpy_cuda/1024": 2, "BM_saxpy_cuda/4096": 0.5}
    benchmarks = [
        {"name": f"{name}/real_time", "run_name": f"{name}/real_time", "run_type": "iteration", "iterations": 100}
        | {"repetition_index": index, "real_time": ms * factor, "cpu_time": ms, "time_unit": "ms", "threads": 1}
        for name, ms in times.items()
        for index, factor in enumerate(SPREAD)
    ]
    benchhouse.ingest(write("out.json", json.dumps({"context": {"num_cpus": 2}, "benchmarks": benchmarks})))
    assert curves(sql) == SAXPY


def test_a_table_with_a_device_column(sql):
    times = {("cpu", 1024): 1, ("cpu", 4096): 1, ("cuda", 1024): 2, ("cuda", 4096): 0.5}
    rows = [f"saxpy,{ms * factor},ms,{device},{size}\n" for (device, size), ms in times.items() for factor in SPREAD]
    benchhouse.ingest(write("out.csv", "benchmark,value,unit,device,size\n" + "".join(rows)))
    assert curves(sql) == SAXPY
