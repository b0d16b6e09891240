"""Divan, Gungraun, `perf stat`, Catch2, pyperf and JMH."""

import json

import pytest

from benchhouse import InputError
from tests.readers.inputs import FIXTURES, edited, fixture, messages, read, values

PERF = """ Performance counter stats for './scan':

{}

       {} seconds time elapsed
"""


def metrics(row):
    return {row["metric"]: row["value"]} | {name: other["value"] for name, other in row["other_metrics"].items()}


def near(value):
    return pytest.approx(value, rel=1e-5, abs=0)


def test_divan_gives_paths_medians_threads_and_counters():
    reading = read(fixture("divan.txt"))
    assert [(row["benchmark"], row["params"], row["value"]) for row in reading[:3]] == [
        ("sums::shared", {"threads": "1"}, near(4.942e-6)),
        ("sums::shared", {"threads": "2"}, near(9.389e-6)),
        ("sums::total::64", {}, near(277.4e-9)),
    ]
    assert [row["benchmark"].removeprefix("sums::text::") for row in reading[4:]] == [
        *("words::5 ms", "words::a b", "collect::String", "collect::Vec<char>")
    ]
    assert metrics(reading[2]) == near({"time": 277.4e-9, "bytes_per_second": 1.845e9, "items_per_second": 230.7e6})
    assert metrics(reading[7]).items() >= {"max_alloc_bytes": 112, "alloc_count": 1, "grow_bytes": 84}.items()
    assert not messages(reading)


def test_divan_with_a_benchmark_that_prints_and_one_that_panics():
    text = "k  fastest │ slowest │ median │ mean │ samples │ iters\n├─ loud  hello\n1 m │ 3 m │ 2 m │ 2 m │ 3 │ 3\n"
    text += "╰─ bad   \nthread 'main' panicked at k.rs:1:1:\n"
    assert values(text) == [("k::loud", 120)]
    assert messages(read(text))[0].startswith("k::bad: it failed")


@pytest.mark.parametrize(
    ("name", "column"), [("divan.txt", "median"), ("jmh.txt", "Score"), ("jmh.txt", "Units"), ("catch2.txt", "samples")]
)
def test_a_table_without_a_column_is_refused_by_its_name(name, column):
    with pytest.raises(InputError, match=f"no column {column}"):
        read(fixture(name).replace(column, ""))


def test_gungraun_console_and_json_give_the_same_series():
    short, long, plain = read(fixture("gungraun.txt"))
    (from_json,) = read(fixture("gungraun.jsonl"))
    assert [(row["benchmark"], row["metric"], row["value"]) for row in (short, from_json, plain)] == [
        ("counts::sums::total short", "instructions", 695),
        ("counts::sums::total long", "instructions", 4445),
        ("counts::sums::plain", "instructions", 4),
    ]
    assert long["benchmark"] == from_json["benchmark"]
    assert metrics(from_json).keys() - metrics(long).keys() == {"dr", "d1_miss_rate"}
    assert metrics(long).items() >= {"estimated_cycles": 11541, "dhat_at_t_gmax_bytes": 8000}.items()


def test_gungraun_reads_the_new_total_and_names_a_failure():
    text = (
        "k::g::a\n  ## pid: 7 thread: 1\n  Instructions:   4|3 (+33%)\n  ## Total\n  Instructions:   9|8 (+12%)\n"
        "  Ge:   N/A|5 (*********)\nk::g::b\ngungraun_runner: Error: Error running 'callgrind'\n"
    )
    reading = read(text)
    assert ([metrics(row) for row in reading], messages(reading)) == ([{"instructions": 9}], ["k::g::b: it failed"])


def test_gungraun_json_of_version_3_and_iai():
    total = {"summary": {"Dr": {"metrics": {"Right": 1}}, "Ir": {"metrics": {"Both": [7, 5]}}}}
    summary = {"benchmark_exe": "k", "module_path": "k::a", "callgrind_summary": {"callgrind_run": {"total": total}}}
    assert [metrics(row) for row in read(json.dumps(summary))] == [{"instructions": 7}]
    assert values("one\n  Instructions:      12 (+1%)\n\ntwo\n  Instructions:      34\n") == [("one", 12), ("two", 34)]


def test_perf_stat_text_and_what_it_could_not_count():
    reading = read(fixture("perf-stat.txt"))
    (row,) = reading
    assert (row["benchmark"], row["n"], row["stddev"]) == ("seq 100000", 3, near(0.000437 * 3**0.5))
    assert metrics(row) == near(
        {"time": 0.00428, "task-clock": 0.00264, "context-switches": 5, "cpu-migrations": 0, "page-faults": 79}
    )
    assert messages(reading) == ["seq 100000: perf could not count cycles, instructions, branches, branch-misses"]


@pytest.mark.parametrize(
    ("clock", "count", "elapsed"),
    [
        ("1,250.50 msec", "12,345,678", "1.500"),
        ("1.250,50 msec", "12.345.678", "1,500"),
        ("1\u202f250,50 msec", "12\u202f345\u202f678", "1,500"),
        ("1250.500000", "12345678", "1.5"),
        ("1,250,500,000", "1,23,45,678", "1.5"),
    ],
)
def test_perf_stat_in_any_locale(clock, count, elapsed):
    rows = (
        f"   {clock} task-clock  #  0.8 CPUs utilized\n   {count}      instructions:u  # 1.2 insn per cycle  (49.98%)"
    )
    (row,) = read(PERF.format(rows, elapsed))
    assert metrics(row) == near({"time": 1.5, "task-clock": 1.2505, "instructions:u": 12345678})
    assert row["other_metrics"]["instructions:u"]["estimator"] == "scaled"


@pytest.mark.parametrize(
    "text",
    [
        "1234567,,instructions,900,100.00,,\n2.50,msec,task-clock,900,100.00,0.9,CPUs utilized\n",
        "1234567,,instructions,0.02%,900,100,00,,\n2,50,msec,task-clock,1,5%,900,100,00,0,9,CPUs utilized\n",
        "1.234567e6, , instructions, 9e+02, 100\n2.500, MSEC, task-clock, 900, 100\n",
        '1234567;;"instructions";900;100\n2,5;msec;"task-clock";900;100\n',
        '{"counter-value" : "1234567.000000", "unit" : "", "event" : "instructions"}\n'
        '{"counter-value" : "2.500000", "unit" : "msec", "event" : "task-clock"}\n',
    ],
)
def test_perf_stat_for_machines_leads_with_the_first_event_and_may_be_appended_to(text):
    reading = read(text * 2)
    assert [metrics(row) for row in reading] == [{"instructions": 1234567, "task-clock": 0.0025}] * 2
    assert (reading[0]["metric"], messages(reading)) == ("instructions", [])


def test_a_damaged_row_of_perf_stats_csv_is_counted():
    reading = read("#N/A,msec,task-clock,900,100.00,,\n500,,instructions,900,100.00,,\n,,,,0.5,stalled cycles\n")
    assert metrics(reading[0]) == {"instructions": 500} and "1 of its rows" in messages(reading)[0]


def test_perf_stat_counts_by_interval_or_cpu_are_not_taken_for_totals():
    with pytest.raises(InputError, match=r"2 of its rows .* only totals"):
        read("1.001,500,,instructions,900,100.00,,\n2.002,700,,instructions,900,100.00,,\n")
    reading = read(PERF.format("CPU0    500      instructions\nCPU1    700      instructions", "1.5"))
    assert metrics(reading[0]) == {"time": 1.5} and "2 of its rows" in messages(reading)[0]


@pytest.mark.parametrize(
    ("name", "means"),
    [("catch2.txt", [642.278e-9, 35.2539e-6, 729.69e-9]), ("catch2.xml", [1.00588e-6, 45.7208e-6, 963.014e-9])],
)
def test_catch2_console_and_xml_give_the_same_series_and_failures(name, means):
    reading = read(fixture(name))
    assert [(row["benchmark"], row["params"]["test_case"]) for row in reading] == [
        ("total 64", "sums"),
        ("total of a vector<long> that is too long for one row", "sums"),
        ("total 64", "sizes/small"),
    ]
    assert [row["value"] for row in reading] == near(means)
    assert all(row["low"] < row["value"] < row["high"] and row["stddev"] and row["n"] == 10 for row in reading)
    assert messages(reading) == ["throws: it failed", "broken: it failed"]


def test_catch2_takes_the_first_row_for_the_mean_only_without_analysis():
    rows = "-" * 79 + "\nscan                     100      2     1.5 m \n"
    assert values(f"benchmark name     samples   iterations     mean\n{rows}") == [("scan", 90)]
    with pytest.raises(InputError, match="scan: its mean is missing"):
        read(f"benchmark name     samples   iterations     estimated\n{rows}")


def test_pyperf_leaves_out_warm_ups_and_follows_the_unit():
    (row,) = read(fixture("pyperf.json"))
    assert (row["benchmark"], row["value"], row["n"], row["run"]["host"]) == ("total", near(877.467e-9), 4, "lab")
    (row,) = read(edited("pyperf.json", lambda document: document["metadata"].update(unit="byte")))
    assert (row["metric"], row["unit"]) == ("peak_memory", "B")


@pytest.mark.parametrize("name", ["jmh.json", "jmh.txt"])
def test_jmh_json_and_console_give_the_same_series(name):
    reading = read(fixture(name))
    assert [(row["benchmark"], row["params"], row["value"], row["higher_is_better"]) for row in reading] == [
        ("org.example.Sums.join", {"mode": "thrpt", "threads": "1"}, near(956308), True),
        ("org.example.Sums.total", {"mode": "avgt", "n": "64", "threads": "1"}, near(300.11e-9), False),
        ("org.example.Sums.total", {"mode": "avgt", "n": "4096", "threads": "1"}, near(12585.477e-9), False),
    ]
    assert messages(reading) == (["org.example.Sums.broken: it failed"] if name == "jmh.txt" else [])


def test_jmh_table_with_profilers_decimal_commas_and_scores_too_small_to_print():
    reading = read(
        "# Benchmark: org.fast.K.a\n# Benchmark: org.slow.K.a\n"
        "Benchmark              Mode  Cnt   Score   Error   Units\n"
        "o.f.K.a                avgt    5   0,004 ± 0,001   ms/op\n"
        "o.f.K.a:·gc.count      avgt    5     ≈ 0          counts\n"
        "o.s.K.a                avgt    5  ≈ 10⁻⁴           ms/op\n"
    )
    assert [(row["benchmark"], metrics(row)) for row in reading] == [("org.fast.K.a", {"time": 4e-6, "gc.count": 0})]
    rounded, inexact = messages(reading)
    assert "rounded to 0,004" in rounded and inexact.startswith("o.s.K.a")


def test_a_captured_asv_folder_has_named_params_units_and_no_path():
    reading = read(FIXTURES / "asv")
    assert [(row["benchmark"], row["unit"], row["value"]) for row in reading[2:]] == [
        ("bench.time_total(1000, 'i64')", "s", near(10.145e-6)),
        ("bench.peakmem_list", "B", 29814784),
        ("bench.track_rate", "rows/s", 250),
    ]
    assert reading[2]["params"] == {"kind": "i64", "n": "1000", "version": "17c2baa1"}
    assert messages(reading) == ["1 left out (bench.time_total): asv skipped them"]
