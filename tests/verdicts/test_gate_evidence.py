"""A gate passes only on evidence."""

import json
from pathlib import Path

import pytest

from tests.verdicts.landing import case

SHA = "abcdef0123456789"


@pytest.fixture
def gate(cli):
    return lambda a="label=a", b="label=b": cli("compare", a, b, "--fail-on-regression", 5)


@pytest.fixture
def twice_at_one_commit(lab):
    for name, host in (("before", "lab"), ("elsewhere", "other"), ("after", "lab")):
        for repeat in range(3):
            cases = [case("work", 1 + repeat / 1000, {"threads": threads}) for threads in (1, 2)]
            fields = {"label": name, "invocation_id": name, "host": host, "tags": {"ab_side": name[0]}}
            lab.run(*cases, commit_sha=SHA, branch="main", **fields)


@pytest.mark.parametrize(
    ("a", "b", "code"),
    [
        ("ref=main", "latest", 2),
        ("commit=abcdef0", "label=after", 2),
        ("backend=rust,host=lab", "latest", 2),
        ("ab_side=b", "ab_side=a", 2),
        ("label=before", "label=after", 0),
        ("before", "latest", 0),
        ("latest~2", "latest", 0),
        ("host=other", "host=lab", 0),
        ("latest,threads=1", "latest,threads=2", 0),
    ],
)
def test_a_commit_is_no_baseline_for_itself_unless_the_sides_were_set_apart(twice_at_one_commit, gate, a, b, code):
    done = gate(a, b)
    assert (done.code, "the very commit that is judged" in done.out) == (code, bool(code))


def test_edits_are_judged_against_their_own_commit(lab, gate):
    for dirty in (False, True) * 3:
        lab.run(1 + lab.count / 1000, commit_sha=SHA, branch="main", dirty=dirty, edits="e" * dirty or None)
    assert gate("ref=main", "dirty=true").code == 0


def test_a_partial_run_of_the_baseline_does_not_excuse_the_rest(lab, gate):
    for depth, names in ((1, ["gemm", "softmax"]), (2, ["softmax"]), (3, ["gemm", "softmax", "new"])):
        for repeat in range(3):
            lab.commit(depth, *(case(name, 1 + repeat / 1000) for name in names))
    assert (gate("commit=c2", "commit=c3").code, gate("commit=c1", "commit=c3").code) == (2, 0)
    assert "A lacks gemm, which ran before" in gate("commit=c2", "commit=c3").out


def hyperfine(code):
    results = [{"command": name, "mean": 1.0, "exit_codes": [exit]} for name, exit in (("keep", 0), ("hot", code))]
    return json.dumps({"results": results})


def google(**failure):
    entries = [{"name": "keep", "real_time": 1}, {"name": "hot", "real_time": 1} | failure]
    return json.dumps({"benchmarks": [entry | {"run_type": "iteration", "cpu_time": 1} for entry in entries]})


TABLE = "benchmark,value,unit\nkeep,1,ms\nhot,{},ms\n"
GO = "BenchmarkKeep-8 100 12 ns/op\n{}\n"
LIBTEST = "test keep ... bench: 10 ns/iter (+/- 1)\ntest hot ... {}\n"
CRITERION = "keep                    time:   [1.0 ns 1.1 ns 1.2 ns]\nBenchmarking hot: Warming up for 3.0000 s\n{}\n"


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        (hyperfine(0), hyperfine(139)),
        (google(), google(error_occurred=True, error_message="no memory")),
        (google(), google(real_time=float("nan"))),
        (TABLE.format(1), TABLE.format("NaN")),
        (TABLE.format(1), TABLE.format("FAILED")),
        (TABLE.format(1), TABLE.format("")),
        (GO.format("BenchmarkHot-8 100 12 ns/op"), GO.format("--- FAIL: BenchmarkHot-8")),
        (LIBTEST.format("bench: 10 ns/iter (+/- 1)"), LIBTEST.format("FAILED")),
        (
            CRITERION.format("hot                     time:   [1.0 ns 1.1 ns 1.2 ns]"),
            CRITERION.format("thread 'main' panicked at benches/hot.rs:7:9:"),
        ),
    ],
    ids=["hyperfine", "google", "google-nan", "nan", "word", "empty", "go", "libtest", "criterion"],
)
def test_a_benchmark_that_failed_in_b_fails_the_gate(cli, gate, good, bad):
    for label, text in (("a", good), ("b", bad)):
        Path(f"{label}.out").write_text(text)
        assert cli("ingest", f"{label}.out", "--label", label).code == 0
    failed = gate()
    assert (failed.code, "1 benchmark failed in B" in failed.out) == (1, True)
    assert gate("label=b", "label=a").code != 1


def test_a_failure_in_a_table_of_many_runs_belongs_to_its_own(cli, gate):
    rows = [f"{name},{1 + n / 1000},ms,{label},2026-01-0{n}" for label in "abc" for name in "xy" for n in (1, 2, 3)]
    rows[9] = "y,inf,ms,b,2026-01-01"
    Path("all.csv").write_text("\n".join(["benchmark,value,unit,label,time", *rows, ""]))
    cli("ingest", "all.csv")
    assert [gate("label=a", b).code for b in ("label=b", "label=c", "label=b,benchmark=x")] == [1, 0, 0]


def test_a_crashed_command_is_no_baseline(cli, sql):
    Path("crashed.json").write_text(hyperfine(139))
    cli("ingest", "crashed.json")
    rows = sql("SELECT benchmark, is_baseline FROM history ORDER BY ALL")
    assert [tuple(row.values()) for row in rows] == [("hot", False), ("keep", True)]


def test_output_that_was_cut_off_does_not_pass_for_a_removed_benchmark(cli, gate):
    for number in range(3):
        first = f"keep                    time:   [1.0 ns 1.1{number} ns 1.2 ns]\n"
        for label, second in (("a", "hot time:   [1.0 ns 1.1 ns 1.2 ns]\n"), ("b", "hot time:   [1.0 ns"), ("c", "")):
            Path("out.txt").write_text(f"{label}\n{first}{second}")
            cli("ingest", "out.txt", "--label", label)
    assert (gate().code, gate(b="label=c").code) == (2, 0)


CRITERION = "a  time:   [1 ms 2 ms 3 ms]\n"
GOOGLE = "Benchmark   Time   CPU   Iterations\nBM_a   10 ns   10 ns   1000\n"
LLAMA = "| model | test | t/s |\n| m | pp512 | 100.00 ± 0.10 |\n"


@pytest.mark.parametrize(
    ("results", "ending"),
    [
        (CRITERION, "thread 'main' panicked at benches/b.rs:1:1:\nerror: bench failed, to rerun pass `--bench b`"),
        (CRITERION, "Benchmarking b\nBenchmarking b: Warming up for 3.0000 s"),
        ("test a ... bench: 100 ns/iter (+/- 1)\n", "test b ... error: bench failed, to rerun pass `--lib`"),
        ("BenchmarkA-2 \t100\t10 ns/op\n", "panic: boom"),
        (GOOGLE, "Segmentation fault (core dumped)"),
        (GOOGLE, "run.sh: line 3:  4711 Killed                  ./bench"),
        (GOOGLE, "BM_b   nan ns   nan ns   1000"),
        (LLAMA, "main: error: failed to run gen"),
    ],
)
def test_a_crash_after_the_first_results_fails_the_gate(cli, gate, results, ending):
    for label, text in (
        ("a", f"{results}Killed 3 idle workers, no Segmentation fault\n"),
        ("b", f"{results}{ending}\n"),
    ):
        Path("log").write_text(text)
        assert cli("ingest", "log", "--label", label).code == 0
    assert ["failed in B" in gate(*sides).out for sides in (("a", "b"), ("b", "a"))] == [True, False]
