"""The `run_only` that `init` writes, with the real harnesses: it runs the named benchmarks, in their usual series."""

import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from tests.lab.support import EXAMPLES, prints, write_suite

EXAMPLE = EXAMPLES / "rust-vs-pytorch"

CRITERION = r"""
use criterion::{criterion_group, criterion_main, BenchmarkId, Criterion};
use std::{hint::black_box, time::Duration};

fn cases(criterion: &mut Criterion) {
    let long = "é".repeat(60);
    let plain = ["sum", "sum all", "a:b", "a?b", "k[1] (x) {device} $y", "größe+.*", "twice", "twice", &long];
    for id in plain {
        criterion.bench_function(id, |bencher| bencher.iter(|| black_box(1)));
    }
    let mut group = criterion.benchmark_group("gemm");
    for size in [8, 80] {
        group.bench_function(BenchmarkId::new("f<32>", size), |bencher| bencher.iter(|| black_box(1)));
        group.bench_function(BenchmarkId::from_parameter(size), |bencher| bencher.iter(|| black_box(1)));
    }
}

fn brief() -> Criterion {
    let moment = Duration::from_millis(5);
    Criterion::default().sample_size(10).warm_up_time(moment).measurement_time(moment).nresamples(1001)
}

criterion_group! { name = benches; config = brief(); targets = cases }
criterion_main!(benches);
"""

PYTEST = """
import pytest

@pytest.mark.parametrize("case", ["a", "a b", "x::y", "[1]", "größe", "$HOME", "it's", "not a"])
def test_k(benchmark, case):
    benchmark.pedantic(int)

def test_sum(benchmark):
    benchmark.pedantic(int)

def test_sum_all(benchmark):
    benchmark.pedantic(int)

class TestGroup:
    def test_sum(self, benchmark):
        benchmark.pedantic(int)
"""

GOOGLE_BENCHMARK = """
#include <benchmark/benchmark.h>

static void BM_Sum(benchmark::State& state) { for (auto _ : state) benchmark::DoNotOptimize(state.iterations()); }
BENCHMARK(BM_Sum);
BENCHMARK(BM_Sum)->ArgName("n")->Arg(8)->Arg(80);
BENCHMARK(BM_Sum)->UseRealTime();
BENCHMARK(BM_Sum)->Threads(2);
BENCHMARK(BM_Sum)->Repetitions(3);
BENCHMARK(BM_Sum)->MinTime(0.001);
BENCHMARK(BM_Sum)->Iterations(5);
BENCHMARK(BM_Sum)->Name("BM_T<pair<int, char*>>");
BENCHMARK(BM_Sum)->Name("-k[1] (x) {y} $z|größe+\\\\");
BENCHMARK_MAIN();
"""

GO = """package k

import "testing"

func work(b *testing.B) {
	for i := 0; i < b.N; i++ {
	}
}

func BenchmarkSum(b *testing.B)    { work(b) }
func BenchmarkSumAll(b *testing.B) { work(b) }
func BenchmarkK(b *testing.B) {
	for _, name := range []string{"n=8", "n=80", "a b", "a|b", "k[1", "(x", "]$é", "size-64", "twice", "twice", "x/y"} {
		b.Run(name, work)
	}
}
func BenchmarkL(b *testing.B) {
	b.Run("n=8", work)
	b.Run("a b", work)
}
"""


def write_files(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def needs(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"needs {missing[0]} on PATH")


@pytest.fixture
def measure(api, cli, sql, monkeypatch):
    """Runs the suite for these benchmarks, or for all, and gives the series that landed for each benchmark.

    `--benchmark` passes on only names that an earlier run has shown, so `unknown` ones are put into the job directly.
    """

    def run(*names, unknown=(), flags=()):
        earlier = [run["run_id"] for run in sql("FROM runs")]
        if unknown:
            monkeypatch.setattr("flows.benchmark.chosen_rounds", lambda _, job, patterns: [replace(job, only=unknown)])
        outcome = cli("run", *flags, *(f"--benchmark={name}" for name in names))
        assert outcome.code == 0, outcome.err
        landed = "SELECT benchmark, list(series_id ORDER BY series_id) AS ids FROM results WHERE run_id NOT IN $1"
        return {row["benchmark"]: row["ids"] for row in sql(f"{landed} GROUP BY ALL", ["", *earlier])}

    return run


def assert_each_half_runs_alone(measure, whole):
    """Neighbours in the sorted list are the names most alike, and go to different halves."""
    for names in (sorted(whole)[::2], sorted(whole)[1::2]):
        assert measure(*names) == {name: whole[name] for name in names}


def test_criterion(cli, measure, monkeypatch):
    needs("cargo")
    monkeypatch.setenv("CARGO_PROFILE_BENCH_OPT_LEVEL", "0")
    manifest = (EXAMPLE / "Cargo.toml").read_text()
    # Without `bench = false` the library is a libtest target, and gets the same arguments.
    manifest = manifest[: manifest.index("[lib]")] + manifest[manifest.index("[[bench]]") :]
    write_files({"Cargo.toml": manifest, "src/lib.rs": "#[test]\nfn sum() {}", "benches/mlp.rs": CRITERION})
    shutil.copy(EXAMPLE / "Cargo.lock", ".")
    cli("init")
    whole = measure()
    assert len(whole) == 13 and {"é" * 50 + "...", "gemm/f<32>/8", "gemm/80", "a?b"} < whole.keys()
    twins = {name: whole.pop(name) for name in ("twice", "twice #2")}
    assert_each_half_runs_alone(measure, whole)
    assert measure("twice #2") == twins


def test_a_crate_with_libtest_benchmarks_gets_no_run_only(cli):
    write_files({"Cargo.toml": 'criterion = "0.7"', "src/lib.rs": "#[bench]\nfn sum(b: &mut Bencher) {}"})
    cli("init")
    suite = Path("benchhouse.toml").read_text()
    assert "target/criterion" in suite and "run_only" not in suite


@pytest.mark.parametrize("config", ["pytest.ini", "../pytest.ini", "speed/pytest.ini"])
def test_pytest_benchmark(cli, measure, monkeypatch, config):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    Path("project").mkdir()
    monkeypatch.chdir("project")
    write_files({"speed/test_my code.py": PYTEST, config: "[pytest]"})
    cli("init")
    whole = measure()
    assert len(whole) == 11 and "speed/test_my code.py::test_k[a b]" in whole
    assert_each_half_runs_alone(measure, whole)


def test_google_benchmark(cli, measure, monkeypatch):
    needs("cmake", "c++")
    if not Path("/usr/include/benchmark/benchmark.h").exists():
        pytest.skip("needs Google Benchmark, Debian's libbenchmark-dev")
    monkeypatch.setenv("BENCHMARK_MIN_TIME", "0.001")
    lists = "project(k CXX)\nadd_executable(k k.cc)\ntarget_link_libraries(k benchmark pthread)"
    write_files({"CMakeLists.txt": f"cmake_minimum_required(VERSION 3.10)\n{lists}", "k.cc": GOOGLE_BENCHMARK})
    cli("init")
    whole = measure()
    assert len(whole) == 10 and {"BM_Sum/real_time", "BM_Sum/threads:2", "BM_Sum/repeats:3"} < whole.keys()
    assert_each_half_runs_alone(measure, whole)
    # Nearly the longest regex that is passed on.
    assert measure(unknown=("BM_Sum", *(f"BM_{number}" for number in range(4000)))) == {"BM_Sum": whole["BM_Sum"]}


@pytest.mark.parametrize(("processors", "suffix"), [("1", ""), ("4", "-4")])
def test_go(cli, measure, monkeypatch, processors, suffix):
    needs("go")
    monkeypatch.setenv("GOMAXPROCS", processors)
    monkeypatch.setenv("GOFLAGS", "-benchtime=100x")
    other = GO[: GO.index("func BenchmarkSumAll")]
    write_files({"go.mod": "module k\ngo 1.18", "k_test.go": GO, "other/k_test.go": other})
    cli("init")
    whole = measure()
    assert len(whole) == 15 and {f"BenchmarkK/{name}{suffix}" for name in ("a_b", "twice#01", "size-64")} < whole.keys()
    assert len(whole[f"BenchmarkSum{suffix}"]) == 2
    assert_each_half_runs_alone(measure, whole)


def test_the_example(measure, monkeypatch):
    needs("cargo")
    if not os.environ.get("TORCH_PYTHON"):
        pytest.skip("needs TORCH_PYTHON to name a Python with PyTorch")
    shutil.copytree(EXAMPLE, ".", ignore=shutil.ignore_patterns("target", ".venv", ".benchhouse"), dirs_exist_ok=True)
    monkeypatch.setenv("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")
    landed = measure(unknown=("mse_loss/8", "forward_pass"), flags=["--backend", "pytorch"])
    assert {name: len(series) for name, series in landed.items()} == {"mse_loss/8": 1, "forward_pass": 4}


def test_tool_versions_come_from_run_only_and_never_from_a_name(measure, sql, tool):
    tool("cargo", "echo cargo 1.0")
    tool("go", "echo go 1.0")
    write_suite(f'[backends.b]\nrun = "false"\nrun_only = "cargo {{names}} >/dev/null; {prints()}"')
    assert list(measure(unknown=("a; go x",))) == ["b"]
    [tags] = [run["tags"] for run in sql("FROM runs")]
    assert (tags["cargo_version"], "go_version" in tags) == ("cargo 1.0", False)
