import json
import shutil
from pathlib import Path

import pytest
from pytest import approx

from tests.readers.inputs import FIXTURES, fixture, messages, read, values


def result(name, middle="2.0000 ms"):
    head = f"{name:23} " if len(name) < 24 else f"{name}\n{'':24}"
    return f"{head}time:   [1.0000 ms {middle} 3.0000 ms]\n"


def test_console_keeps_bounds_throughput_and_count_and_does_not_call_a_slope_a_mean():
    fib, small, _, slow = rows = read(fixture("criterion.txt"))
    assert (fib["benchmark"], fib["estimator"], fib["n"]) == ("fib 10", "slope_or_mean", 10)
    assert (fib["low"], fib["value"], fib["high"]) == approx((191.58e-9, 203.70e-9, 211.98e-9))
    assert small["benchmark"] == "sum/bytes, one at a time/1024"
    rate = small["other_metrics"]["bytes_per_second"]
    assert (rate["value"], rate["unit"], rate["higher_is_better"]) == (approx(2.6983 * 2**30), "B/s", True)
    assert slow["value"] == approx(2.1105e-3)
    assert not rows.diagnostics


def test_names_with_spaces_and_number_suffixes_stay_whole():
    names = ["fib 20", "fact 20", "sign #2", "a name of exactly 23 by", "[key] a name that is wrapped #2"]
    assert [name for name, _ in values("".join(map(result, names)))] == names


def test_a_repeated_name_is_two_series(cli, sql):
    Path("log").write_text(result("sign", "1.5000 ms") + result("sign", "2.5000 ms"))
    cli("ingest", "log")
    rows = sql("SELECT occurrence, value, backend FROM results ORDER BY 1")
    assert [tuple(row.values()) for row in rows] == [(1, 0.0015, "rust"), (2, 0.0025, "rust")]


@pytest.mark.parametrize(
    ("bracket", "seconds"),
    [
        ("990.00 ps 1.0010 ns 1.0100 ns", (990e-12, 1.001e-9, 1.01e-9)),
        ("1.0 us 2.0 \u03bcs 3.0 \u00b5s", (1e-6, 2e-6, 3e-6)),
        ("999.00 ms 1.5000 s 12000 s", (0.999, 1.5, 12000)),
    ],
)
def test_each_number_has_its_own_unit(bracket, seconds):
    (row,) = read(f"x   time:   [{bracket}]\n")
    assert (row["low"], row["value"], row["high"]) == approx(seconds, rel=1e-12, abs=0)


def test_a_custom_measurement_is_not_taken_for_time():
    (row,) = read("x   time:   [10.0 cycles 11.0 cycles 12.0 cycles]\n")
    assert (row["metric"], row["unit"], row["value"]) == ("cycles", "cycles", 11)


def test_a_terminals_colour_and_erased_progress_are_not_in_the_name():
    assert values(FIXTURES / "criterion-terminal.txt") == [("fib 10", approx(215.96e-9))]


@pytest.mark.parametrize("prefix", ["2026-08-02T22:16:35.9201795Z ", "16:12:54  ", "runner-1 | "])
def test_a_logs_prefix_is_not_the_name_of_a_wrapped_result(prefix):
    text = "".join(prefix + line for line in result("group/a name that is wrapped").splitlines(keepends=True))
    assert values(text) == [("group/a name that is wrapped", 0.002)]


def test_a_print_between_a_name_and_its_time_is_not_the_name():
    name = "group/a name that is wrapped"
    text = f"Benchmarking {name}: Analyzing\n" + result(name).replace("\n", "\nflushed 3 files\n", 1)
    assert values(text) == [(name, 0.002)]


def test_changes_and_verbose_statistics_are_not_results():
    rows = read(
        result("a")
        + "                 change:\n                        time:   [−4.6% NaN% +inf%] (p = 0.00 < 0.05)\n"
        + "slope  [1.0 ms 3.0 ms] R^2            [0.48 0.49]\n"
    )
    assert (len(rows), rows.diagnostics) == (1, [])


def test_a_time_without_a_name_and_a_cut_result_are_reported():
    rows = read(result("a") + " " * 24 + "time:   [1.0 ms 2.0 ms 3.0 ms]\nb     time:   [1.0 ms 2.")
    assert (len(rows), [row["line"] for row in rows.diagnostics]) == (1, [2, 3])


def test_bencher_lines_are_medians_without_a_deviation():
    first = read(fixture("criterion-bencher.txt"))[0]
    assert (first["benchmark"], first["value"], first["estimator"], first["stddev"]) == (
        "fib 10",
        153e-9,
        "median",
        None,
    )


def test_libtest_lines_with_commas_rates_and_output_in_between():
    sort, late = read(
        "test skipped ... ignored\n"
        "test m::sort   ... bench:  1,298,794.10 ns/iter (+/- 2,639.98) = 120 MB/s\n"
        "test late one ... warming\nbench:  12 ns/iter (+/- 1)\n"
    )
    assert (sort["benchmark"], sort["value"]) == ("m::sort", approx(1.2987941e-3))
    assert sort["other_metrics"]["bytes_per_second"]["value"] == 120e6
    assert (late["benchmark"], late["value"]) == ("late one", 12e-9)


def test_bencher_lines_in_other_units():
    rows = read("test a ... bench: 28 cycles/iter (+/- 1)\ntest b ... bench: 19 MS/s (+/- 4)\n")
    assert [(row["unit"], row["value"], row["higher_is_better"]) for row in rows] == [
        ("cycles", 28, False),
        ("MS/s", 19, True),
    ]


def test_cargo_criterion_json_is_read_once_beside_its_console_text():
    typical = {"estimate": 2e6, "lower_bound": 1e6, "upper_bound": 3e6, "unit": "ns"}
    message = {"reason": "benchmark-complete", "id": "sum", "unit": "ns", "typical": typical, "slope": typical}
    message |= {"iteration_count": [1, 2], "measured_values": [1.5e6, 5e6]}
    message |= {"throughput": [{"per_iteration": 100, "unit": "elements"}]}
    (row,) = read(f'{result("sum")}{json.dumps(message)}\n{{"reason":"group-complete","benchmarks":["sum"]}}\n')
    assert (row["value"], row["estimator"], row["samples"]) == (0.002, "slope", [0.0015, 0.0025])
    assert row["other_metrics"]["elements_per_second"]["value"] == 50_000


def test_the_folder_gives_the_latest_run_with_its_samples():
    rows = {row["benchmark"]: row for row in read(FIXTURES / "criterion")}
    sample = json.loads(fixture("criterion/fib 10/new/sample.json"))
    pairs = list(zip(sample["iters"], sample["times"], strict=True))
    slope = sum(count * time for count, time in pairs) / sum(count**2 for count, _ in pairs)
    assert len(rows) == 4
    assert (rows["fib 10"]["estimator"], rows["fib 10"]["value"] * 1e9) == ("slope", approx(slope))
    assert [time * 1e9 for time in rows["fib 10"]["samples"]] == approx([time / count for count, time in pairs])
    assert rows["slow/new"]["estimator"] == "mean"


def test_console_and_folder_give_the_same_series(cli, sql):
    cli("ingest", FIXTURES / "criterion", FIXTURES / "criterion.txt")
    series = sql("SELECT count(*) AS runs, max(value) / min(value) AS ratio FROM results GROUP BY series_id")
    assert series == [{"runs": 2, "ratio": approx(1, abs=1e-4)}] * 6


def test_damaged_files_in_the_folder_cost_only_what_they_held():
    folder = Path(shutil.copytree(FIXTURES / "criterion", "copy"))
    (folder / "fib 10/new/sample.json").write_text('{"iters": [1, 2')
    (folder / "slow/new/new/benchmark.json").unlink()
    rows = read(folder)
    assert [(row["benchmark"][:3], bool(row["samples"])) for row in rows] == [("fib", False), *[("sum", True)] * 2]
    assert [row["source"] for row in rows.diagnostics] == ["copy/fib 10/new", "copy/slow/new/new"]
    assert "without samples" in messages(rows)[0]


def test_a_missing_file_is_an_error(cli):
    outcome = cli("ingest", "absent.txt")
    assert outcome.code == 2 and "absent.txt: no such file" in outcome.err


def test_a_result_edited_onto_one_line_keeps_its_unit_and_throughput():
    (row,) = read("copy  time: [1.0 ms, 2.0 ms, 3.0 ms]  thrpt: [1.0 KB/s 2.0 KB/s 3.0 KB/s]\n")
    assert (row["value"], row["unit"], row["other_metrics"]["bytes_per_second"]["value"]) == (0.002, "s", 2000)


def test_a_title_aligned_by_hand_is_not_taken_for_a_logs_prefix():
    assert values(f"sorting, by size\nsort/1{'':30}time:   [1.0 ms 2.0 ms 3.0 ms]\n") == [("sort/1", 0.002)]


def test_a_prefix_with_a_bar_is_known_from_one_result():
    assert values("svc | " + result("fib 20") + "svc | " + result("a | b")) == [("fib 20", 0.002), ("a | b", 0.002)]


def test_a_bencher_line_with_tabs():
    assert values("test scan\t... bench:\t2000 ns/iter (+/- 0)\n") == [("scan", 2e-6)]


WRAPPED = "group/a name that is wrapped"
LONG_PRINT = "the writer thread flushed 3 files"


@pytest.mark.parametrize("prefix", ["", "runner-1 | "])
@pytest.mark.parametrize(("printed", "taken"), [("flushed 3 files", WRAPPED), (LONG_PRINT, LONG_PRINT)])
def test_without_progress_lines_a_print_after_a_wrapped_name_is_doubted(printed, taken, prefix):
    lines = result(WRAPPED).replace("\n", f"\n{printed}\n", 1).splitlines(keepends=True)
    (row,) = rows = read("".join(prefix + line for line in lines))
    (warning,) = rows.diagnostics
    assert (row["benchmark"], warning["line"]) == (taken, 3)
    assert WRAPPED in warning["message"] and printed in warning["message"]


@pytest.mark.parametrize("name", [WRAPPED, "a wrapped name without a group"])
def test_a_print_before_a_wrapped_name_is_not_doubted(name):
    (row,) = rows = read(f"{LONG_PRINT}\n{result(name)}")
    assert (row["benchmark"], rows.diagnostics) == (name, [])


def measured_in_cycles(*without):
    return Path(shutil.copytree(FIXTURES / "criterion-cycles", "copy", ignore=shutil.ignore_patterns(*without)))


def as_printed(content):
    return ["{metric} {low:.5g} {value:.5g} {high:.5g} {unit}".format(**row) for row in read(content)]


@pytest.mark.parametrize("without", ["raw.csv", "report"])
def test_the_folder_of_a_custom_measurement_agrees_with_its_console_text(without):
    folder = measured_in_cycles(without)
    assert as_printed(folder) == as_printed(fixture("criterion-cycles.txt"))
    counted, _ = rows = read(folder)
    assert (counted["samples"][0], counted["other_metrics"], rows.diagnostics) == (5127129 / 5226, {}, [])


@pytest.mark.parametrize(
    ("mean", "unit", "value", "doubted"),
    [
        ("1.0034 Kcycles", "Kcycles", 1.041, False),
        ("0.97988 KiB", "KiB", 1041 / 1024, False),
        ("1.0034 ms", "s", 1.041e-3, False),
        ("2.5000 ms", "s", 1.041e-6, False),
        ("2500.0 cycles", "s", 1.041e-6, True),
        ("10 cycles", "s", 1.041e-6, True),
    ],
)
def test_a_report_may_scale_the_numbers_or_be_from_another_run(mean, unit, value, doubted):
    report = measured_in_cycles("raw.csv") / "counted/fib 10/report/index.html"
    report.write_bytes(report.read_bytes().replace(b"1003.4 cycles", mean.encode()))
    counted, _ = rows = read("copy")
    assert (counted["unit"], counted["value"]) == (unit, approx(value, rel=1e-4))
    assert ["from another run" in message for message in messages(rows)] == [True] * doubted


def test_a_custom_unit_outlives_reparse(cli, sql):
    cli("ingest", measured_in_cycles("raw.csv"))
    assert cli("reparse").code == 0
    assert sql("SELECT unit FROM results ORDER BY benchmark") == [{"unit": "cycles"}, {"unit": "s"}]


def test_a_report_in_nanoseconds_is_no_part_of_a_runs_identity(cli, sql):
    cli("ingest", FIXTURES / "criterion-cycles/timed", measured_in_cycles("raw.csv", "report") / "timed")
    assert sql("SELECT count(*) AS runs FROM runs") == [{"runs": 1}]
