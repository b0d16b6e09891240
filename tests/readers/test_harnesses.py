"""Google Benchmark, pytest-benchmark, hyperfine, Go and test-backend-ops."""

import json
import statistics

import pytest
from pytest import approx

from benchhouse import InputError
from tests.readers.inputs import BACKEND_OPS, SAMPLES, edited, fixture, messages, read, values

GOOGLE = fixture("google-benchmark.json")


def google(*entries):
    return json.dumps({"benchmarks": [{"cpu_time": 1, "time_unit": "ms"} | entry for entry in entries]})


def test_google_repetitions_are_samples_and_aggregates_and_failures_are_not():
    small, large = rows = read(GOOGLE)
    repetitions = [entry["real_time"] / 1e6 for entry in json.loads(GOOGLE)["benchmarks"][:3]]
    assert (small["benchmark"], large["benchmark"]) == ("BM_sum/1024", "BM_sum/65536")
    assert (small["samples"], small["value"]) == (repetitions, statistics.median(repetitions))
    assert list(small["other_metrics"]) == ["bytes_per_second", "cpu_time", "misses"]
    assert small["run"]["host"] == "vm"
    assert messages(rows) == ["BM_broken: it failed: no device"]


def test_google_aggregates_alone_still_give_a_result():
    (row,) = read(fixture("google-benchmark-aggregates.json"))
    assert (row["value"] * 1e6, row["stddev"] * 1e6, row["n"]) == approx((0.5728425665656086, 0.2003040559079713, 3))


def test_old_google_aggregates_are_known_by_suffix_but_a_benchmark_may_be_called_mean():
    times = [("BM_a", 1), ("BM_a", 3), ("BM_a_mean", 2), ("BM_a_stddev", 1.4), ("BM_mean", 7)]
    rows = read(google(*({"name": name, "real_time": time} for name, time in times)))
    assert [(row["benchmark"], row["samples"]) for row in rows] == [("BM_a", [0.001, 0.003]), ("BM_mean", [0.007])]


def test_a_google_counter_of_nan_costs_only_itself():
    (row,) = rows = read(google({"name": "BM_a", "real_time": 2, "ratio": float("nan")}))
    assert (row["value"], list(row["other_metrics"])) == (0.002, ["cpu_time"])
    assert messages(rows) == ["BM_a: ratio is nan; skipped"]


def test_google_entries_survive_a_crash_and_the_programs_prints():
    crashed = read(GOOGLE[: GOOGLE.index('"BM_sum/65536"')])
    assert [(row["n"], row["run"]["host"]) for row in crashed] == [(3, "vm")]
    assert "cut off" in messages(crashed)[0]
    assert values(GOOGLE.replace("    },\n    {", "    },\n42 blocks, {ok}\n    {")) == values(GOOGLE)


def test_the_google_console_agrees_with_the_json_of_its_run_and_is_not_read_beside_it():
    console = fixture("google-benchmark.txt")
    for printed, exact in zip(read(console), read(GOOGLE), strict=True):
        assert (printed["benchmark"], printed["n"]) == (exact["benchmark"], 3)
        assert printed["value"] == approx(exact["value"], rel=5e-3)
        rates = [row["other_metrics"]["bytes_per_second"]["value"] for row in (printed, exact)]
        assert rates[0] == approx(rates[1], rel=1e-4)
    assert values(console + GOOGLE) == values(GOOGLE)


def test_pytest_benchmark_keeps_rounds_as_samples():
    text = fixture("pytest-benchmark.json")
    stats = json.loads(text)["benchmarks"][0]["stats"]
    first, _ = read(text)
    assert (first["benchmark"], first["params"]) == ("test_sums.py::test_sum[100]", {"n": "100"})
    assert (first["value"], first["samples"], first["n"]) == (stats["median"], stats["data"], 7)
    assert (first["low"], first["high"]) == (stats["min"], stats["max"])
    assert "commit" not in first["run"] and "branch" not in first["run"]


def test_pytest_benchmark_without_all_its_data_uses_the_reported_median():
    def shorten(document):
        document["commit_info"] = {"id": "ab12cd34" * 5, "branch": "main", "dirty": True}
        document["benchmarks"][0]["stats"] |= {"median": 5.0, "data": [1.0, "..."]}
        document["benchmarks"][1]["stats"] |= {"median": 6.0, "data": None}
        document["benchmarks"][1]["params"] = {"f": "UNSERIALIZABLE[<function f at 0x7f00>]"}

    cut, saved = rows = read(edited("pytest-benchmark.json", shorten))
    assert (cut["value"], saved["value"], saved["n"], saved["params"]) == (5, 6, 7, {})
    assert saved["run"].items() >= {"commit": "ab12cd34" * 5, "branch": "main", "dirty": True}.items()
    assert len(rows.diagnostics) == 1


def test_hyperfine():
    first, _ = read(fixture("hyperfine.json"))
    assert (first["benchmark"], first["params"], first["estimator"]) == ("sleep 0.01", {"ms": "01"}, "mean")
    assert (first["value"], first["n"], first["samples"][0]) == approx((0.011265108, 6, 0.011591309))
    assert first["other_metrics"]["system_time"]["value"] == 0.0001675


def test_hyperfine_runs_that_failed_are_flagged():
    (row,) = rows = read(fixture("hyperfine-failing.json"))
    assert (row["stddev"], row["tags"]) == (None, {"failed_runs": "1"})
    assert "1 of its runs failed" in messages(rows)[0]


def test_hyperfines_console_text_gets_advice():
    with pytest.raises(InputError, match="--export-json"):
        read("Benchmark 1: ls\n  Time (mean ± σ):   1.1 ms ±   0.2 ms\n")


def test_go_counts_are_samples_also_where_the_benchmark_prints():
    fill, _, chatty = rows = read(fixture("go.txt"))
    assert (fill["benchmark"], fill["params"]) == ("BenchmarkFill/size=64-2", {"pkg": "example.org/sums", "size": "64"})
    assert [time * 1e9 for time in fill["samples"]] == approx([105.9, 103.0, 128.6])
    others = {name: metric["value"] for name, metric in fill["other_metrics"].items()}
    assert others == approx({"bytes_per_second": 604.59e6, "allocated_bytes": 64, "allocations": 1})
    assert (chatty["value"] * 1e9, chatty["other_metrics"]["hits/op"]["value"]) == approx((53.07, 3))
    assert messages(rows) == ["BenchmarkBroken: it failed"]


def test_go_results_behind_other_text_are_read_or_reported():
    rows = read("loadingBenchmarkGet-8 \t 10\t 5 ns/op\n 10\t 6 ns/op\nBenchmarkPut 10 1,200 ns/op\n")
    assert [(row["benchmark"], row["samples"]) for row in rows] == [("BenchmarkGet-8", [5e-9])]
    assert [row["line"] for row in rows.diagnostics] == [2, 3]


def test_go_json_events_are_joined():
    text = "".join(json.loads(line).get("Output", "") for line in fixture("go.jsonl").splitlines())
    assert len(values(text)) == 3
    assert values(fixture("go.jsonl")) == values(text)


def test_go_packages_and_changing_configuration_are_never_pooled():
    line = "BenchmarkGet 10 5 ns/op\n"
    rows = read(f"goos: linux\npkg: a\n{line}pkg: b\ncache: on\n{line}cache: off\n{line}")
    assert [row["params"] for row in rows] == [{"pkg": "a"}, {"pkg": "b", "cache": "on"}, {"pkg": "b", "cache": "off"}]
    assert rows[0]["tags"] == {"goos": "linux"}


def test_go_units_in_any_order_and_failed_measurements():
    late, score = rows = read(
        "Unit points better=higher\nBenchmarkLate 10 3 B/op 5 ns/op\nBenchmarkScore 10 7 points\n"
        "BenchmarkNone 0 NaN ns/op\nBenchmarkLate 10 -5 ns/op\n"
    )
    assert (late["samples"], score["metric"], score["higher_is_better"]) == ([5e-9], "points", True)
    assert sorted(row["line"] for row in rows.diagnostics) == [4, 5]


def test_backend_ops_console():
    product, add = read(BACKEND_OPS)
    assert (product["benchmark"], product["value"], product["n"]) == ("MUL_MAT", approx(250.5e-6), None)
    assert product["params"] == {"backend_name": "CUDA0", "type_a": "f16", "m": "64", "bs": "[1,1]"}
    assert (product["other_metrics"]["flops"]["value"], product["run"]["device"]) == (approx(399.2e9), "cuda")
    assert add["other_metrics"]["bytes_per_second"]["value"] == 14 * 2**30


def test_backend_ops_split_lines_old_device_lines_and_unsupported_cases():
    (row,) = rows = read(
        "Backend 1/2 (Vulkan1)\n  ADD(type=bf16): not supported\n"
        "  ADD(type=f32): ggml_vulkan: compiling\n   10 runs - 2.00 us/run - 1 kB/run - 1.00 GB/s\n"
    )
    assert (row["params"], row["value"]) == ({"backend_name": "Vulkan1", "type": "f32"}, 2e-6)
    assert [diagnostic["line"] for diagnostic in rows.diagnostics] == [2]


def test_backend_ops_sql_gives_the_consoles_series():
    insert = "INSERT INTO test_backend_ops (backend_name, op_name, op_params, test_mode, supported, time_us, flops) "
    (row,) = read(
        f"{insert}VALUES ('CUDA0', 'MUL_MAT', 'type_a=f16,m=64,bs=[1,1]', 'perf', '1', '250.500000', '399200000000');\n"
        f"{insert}VALUES ('CUDA0', 'MUL_MAT', 'type_a=bf16', 'perf', '0', '0.000000', '0');\n"
    )
    console = read(BACKEND_OPS)[0]
    assert (row["params"], row["value"]) == (console["params"], console["value"])
    assert row["other_metrics"]["flops"]["value"] == 399.2e9


def test_backend_ops_csv_without_timings_says_what_to_run():
    with pytest.raises(InputError, match="--output sql"):
        read('"backend_name","op_name","op_params","test_mode","supported"\n"CPU","ADD","type=f32","perf","1"\n')


@pytest.mark.parametrize("prefix", ["svc-1  | ", "[pod/bench-7f/main] ", "#12 {}.25 ", "// ", "worker {}: "])
@pytest.mark.parametrize("name", ["go.txt", "criterion.txt", "google-benchmark.txt", "test-backend-ops.txt"])
def test_a_logs_prefix_changes_no_result(name, prefix):
    lines = SAMPLES[name].splitlines(keepends=True)
    assert read("".join(prefix.format(number) + line for number, line in enumerate(lines))) == read(SAMPLES[name])


def test_a_google_counter_in_seconds():
    (row,) = read("Benchmark  Time  CPU  Iterations UserCounters...\nBM_a  10 ns  10 ns  99 each=1.5us\n")
    assert row["other_metrics"]["each"]["value"] == approx(1.5e-6)


def test_go_packages_named_only_in_their_last_line_stay_apart():
    rows = read("BenchmarkGet 9 10 ns/op\nok  \tcache\t1.5s\nBenchmarkGet 9 30 ns/op\nok  \tdisk\t2.0s\n")
    assert [(row["params"], row["value"]) for row in rows] == [
        ({"package": "cache"}, 1e-8),
        ({"package": "disk"}, 3e-8),
    ]


@pytest.mark.parametrize(("printed", "expected"), [("1.23", [0.001234]), ("5.00", [0.001234, 0.005])])
def test_a_google_table_beside_json_is_left_out_only_if_it_is_the_same_run(printed, expected):
    table = f"Benchmark  Time  CPU  Iterations\nBM_a  {printed} ms  1.00 ms  9\n"
    assert [row["value"] for row in read(table + google({"name": "BM_a", "real_time": 1.234}))] == approx(expected)


def test_google_rows_without_their_header_are_reported():
    row = "BM_sum/1024              0.331 us        0.329 us        86770\n"
    for other in (SAMPLES["go.txt"], SAMPLES["google-benchmark.txt"]):
        rows = read(row + other)
        assert values(row + other) == values(other)
        assert [warning["line"] for warning in rows.diagnostics if "no header" in warning["message"]] == [1]
    with pytest.raises(InputError, match="no header"):
        read(row)


def test_a_google_counter_that_is_a_rate_is_better_higher():
    counters = {"Foo": 1, "FooRate": 1, "FooAvgRate": 1, "FooInvRate": 1, "miss_rate": 1, "GFLOPS": 1, "generate": 1}
    console = "Benchmark Time CPU Iterations UserCounters...\nBM_a 1 ns 1 ns 100 Foo=1 Tokens=1.5G/s Each=2ns\n"
    rows = (*read(google({"name": "BM_a", "real_time": 2} | counters)), *read(console))
    rates = [[name for name, metric in row["other_metrics"].items() if metric["higher_is_better"]] for row in rows]
    assert rates == [["FooAvgRate", "FooRate", "GFLOPS"], ["Tokens"]]
