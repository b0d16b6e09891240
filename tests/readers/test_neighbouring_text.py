"""Old layouts, and lines of other tools beside the results of Criterion, libtest, Go and Google Benchmark."""

import pytest

from tests.readers.inputs import messages, read, values

GOOGLE = "Benchmark      Time        CPU   Iterations\nBM_Find     125 ns     124 ns      5600000\n\n"


@pytest.mark.parametrize(
    "failure",
    [
        "test big ... FAILED\n",
        "test big ... loading\nFAILED\n",
        "failures:\n\n---- big stdout ----\nboom\n",
        "test big ... FAILED\n\nfailures:\n\n---- big stdout ----\nboom\n",
    ],
)
def test_a_libtest_failure_is_told_once(failure):
    reading = read(f"test small ... bench:  12 ns/iter (+/- 1)\n{failure}")
    assert (len(reading), messages(reading)) == (1, ["big: it failed"])


@pytest.mark.parametrize(
    "line",
    [
        "test result: ok. 0 passed; 0 failed; 3 ignored; 0 measured",
        "test parsing::reads_a_header ... ignored",
        "     Running benches/scan.rs (target/release/deps/scan-1f2e)",
        "Gnuplot not found, using plotters backend",
    ],
)
def test_the_lines_of_cargo_and_criterion_are_no_titles(line):
    time = f"{'':24}time:   [1.0 ms 2.0 ms 3.0 ms]\n"
    for text in (f"{line}\nscan::short\n{time}", f"scan::short\n{line}\n{time}"):
        assert (values(text), messages(read(text))) == ([("scan::short", 0.002)], [])


@pytest.mark.parametrize(
    ("part", "params"),
    [
        ("rows=8,cols=16", {"rows": "8", "cols": "16"}),
        ("rows=8,_cols=16", {"rows": "8", "cols": "16"}),
        ("shape=8,16;kind=f32", {"shape": "8,16", "kind": "f32"}),
        ("rows=8_cols=16/kind=f32", {"kind": "f32"}),
    ],
)
def test_a_go_param_never_holds_the_next(part, params):
    assert read(f"BenchmarkFill/{part}-2 \t 10\t 90 ns/op\n")[0]["params"] == params


@pytest.mark.parametrize(
    "table",
    [
        "Benchmark   Time(us)    CPU(us) Iterations\nBM_Get/8        30         29      23000   2MB/s   1.5k items/s\n",
        "Benchmark   Time    CPU Iterations\nBM_Get/8        30 us     29 us      23000   2MB/s   1.5k items/s\n",
    ],
)
def test_old_google_tables_give_their_times_and_bare_rates(table):
    (row,) = read(table)
    others = {name: metric["value"] for name, metric in row["other_metrics"].items()}
    assert (row["benchmark"], row["value"]) == ("BM_Get/8", 30e-6)
    assert others == {"cpu_time": 29e-6, "bytes_per_second": 2 * 1024**2, "items_per_second": 1536}


@pytest.mark.parametrize(
    ("other", "result"),
    [
        (
            "benchmark name     samples    iterations    est run time\n"
            "fill a long              100        20     3 ms\n"
            "list                   700 ns    690 ns    720 ns\n"
            "                        10 ns      7 ns     15 ns\n",
            ("fill a long list", 700e-9),
        ),
        (
            "k      fastest │ slowest │ median │ mean │ samples │ iters\n╰─ f   1 ms │ 4 ms │ 2 ms │ 3 ms │ 9 │ 9\n",
            ("k::f", 2e-3),
        ),
        ("Benchmark   Mode  Cnt  Score  Units\nK.f   avgt    3   2.000   ms/op\n", ("K.f", 2e-3)),
    ],
)
def test_another_tools_table_ends_googles(other, result):
    assert (dict(values(GOOGLE + other)), messages(read(GOOGLE + other))) == (dict([("BM_Find", 125e-9), result]), [])
