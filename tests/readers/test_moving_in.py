"""Histories from asv, github-action-benchmark and Bencher."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from benchhouse import InputError
from tests.readers.inputs import FIXTURES, fixture, messages, read, values

DATA_JS = fixture("gha-benchmark-datajs.js")
DAY_MS = 86_400_000


def asv_file(results, day=0, **more):
    document = {"commit_hash": f"{day:02}ab" * 10, "date": day * DAY_MS, "params": {"machine": "lab"}, "python": "3.12"}
    return json.dumps(document | {"requirements": {}, "results": results} | more)


def write_asv(files, catalogue=None):
    Path("results/lab").mkdir(parents=True, exist_ok=True)
    Path("results/benchmarks.json").write_text(json.dumps(catalogue or {}))
    for name, text in {"machine.json": "{}", **files}.items():
        Path("results/lab", name).write_text(text)


def data_js(tool, benches, message=""):
    entry = {"commit": {"id": "ab" * 20, "message": message}, "date": DAY_MS, "tool": tool, "benches": benches}
    return "window.BENCHMARK_DATA = " + json.dumps({"lastUpdate": 1, "entries": {"s": [entry]}}, indent=2)


def test_asv_params_vary_fastest_at_the_end_and_failures_are_named():
    row = [[1.0, 2.0, None, 4.0], [["1", "2"], ["'a'", "<f at 0x7f3a>"]], "0123456789"]
    reading = read(asv_file({"m.time_f": row, "m.time_g": [None]}, result_columns=["result", "params", "version"]))
    assert [(row["benchmark"], row["value"]) for row in reading] == [
        ("m.time_f(1, 'a')", 1),
        ("m.time_f(1, <f>)", 2),
        ("m.time_f(2, <f>)", 4),
    ]
    assert reading[0]["params"] == {"python": "3.12", "version": "01234567"}
    assert messages(reading) == ["m.time_f(2, 'a'): it failed", "m.time_g: it failed"]


def test_asv_version_1_and_its_kinds_of_benchmark():
    results = {"m.time_a": 0.5, "m.S.peakmem_b": {"result": [7, 9], "params": [["1", "2"]]}, "m.mem_c": {"result": 64}}
    reading = read(asv_file(results, requirements={"numpy": "1.9", "six": "", "scipy": None}))
    assert [(row["metric"], row["unit"], row["value"]) for row in reading] == [
        ("time", "s", 0.5),
        ("peak_memory", "B", 7),
        ("peak_memory", "B", 9),
        ("memory", "B", 64),
    ]
    assert reading[0]["params"] == {"numpy": "1.9", "python": "3.12", "six": "any"}


def test_asv_never_guesses_the_unit_of_a_tracked_value():
    text = asv_file({"m.time_a": 0.5, "m.track_lag": 20, "m.time_b": {"result": [1], "params": [["1", "2"]]}})
    misfit, unitless = messages(read(text))
    assert values(text) == [("m.time_a", 0.5)] and "do not match" in misfit and "m.track_lag" in unitless
    write_asv({"a.json": text}, {"m.track_lag": {"type": "track", "unit": "ms"}})
    assert values("results")[1] == ("m.track_lag", 0.02)
    assert read(text, unit="us")[1]["value"] == 20e-6


def test_a_damaged_asv_file_is_named_and_costs_only_itself():
    write_asv({"a.json": asv_file({"m.time_a": 0.5}), "b.json": asv_file({"m.time_a": 0.7}, 1)[:-9], "c.json": ""})
    reading = read("results")
    assert [row["value"] for row in reading] == [0.5]
    assert [diagnostic["source"] for diagnostic in reading.diagnostics] == ["results/lab/b.json", "results/lab/c.json"]


def test_an_asv_history_lands_by_commit_date_shows_its_step_and_grows(cli, sql):
    def files(days):
        # The names sort against the dates.
        return {f"{99 - day}.json": asv_file({"m.time_a": (1 + day // 10) * (1 + day % 3 / 200)}, day) for day in days}

    write_asv(files(range(18)))
    assert cli("ingest", "results").code == 0
    write_asv(files([18, 19]))
    assert cli("ingest", "results").code == 0
    assert sql("SELECT count(*) AS n, any_value(host) AS host FROM runs") == [{"n": 20, "host": "lab"}]
    (step,) = cli("changes", "--format", "json").rows
    assert (step["commit_sha"], step["delta_pct"]) == ("10ab" * 10, pytest.approx(100, abs=2))


def test_data_js_gives_runs_with_commit_date_and_direction():
    reading = read(DATA_JS)
    assert [(row["run"]["backend"], row["unit"], row["value"], row["higher_is_better"]) for row in reading] == [
        ("C++", "s", 950.5e-9, False),
        ("C++", "s", 1.25e-6, False),
        ("Java", "ops/s", 4100.5, True),
        ("Quality", "Percent", 81, True),
    ]
    assert reading[1]["run"] == {
        "commit": "e5f6a7b8" * 5,
        "time": datetime(2026, 3, 2, 10, tzinfo=UTC),
        "backend": "C++",
    }


def test_go_figures_in_a_data_js_unit_are_read_once():
    whole = {"name": "BenchmarkA", "value": 5, "unit": "ns/op\t  48 B/op"}
    (row,) = read(data_js("go", [whole]))
    assert (row["value"], row["other_metrics"]["B/op"]["value"]) == (5e-9, 48)
    split = [{"name": f"BenchmarkA - {unit}", "value": 5, "unit": unit} for unit in ("ns/op", "B/op")]
    assert not read(data_js("go", [whole, *split]))[0]["other_metrics"]


def test_results_in_a_commit_message_are_no_measurement():
    text = data_js("cargo", [{"name": "a", "value": 2, "unit": "s"}], "Faster: scan time: [1 ms 2 ms 3 ms]")
    assert values(text) == [("a", 2)]


def test_a_cut_data_js_is_refused():
    with pytest.raises(InputError, match="cut off"):
        read(DATA_JS[:-200])


def test_custom_json_warns_only_where_the_unit_gives_no_direction():
    reading = read(FIXTURES / "gha-benchmark-custom.json")
    assert [(row["value"], row["higher_is_better"]) for row in reading] == [(0.0415, False), (9200, True), (812, False)]
    assert not messages(reading)
    entry = {"name": "hits", "unit": "Percent", "value": 90}
    assert "more is better in Percent" in messages(read(json.dumps([entry])))[0]
    told = read(json.dumps([entry | {"higher_is_better": True}, {"name": "lost", "unit": "ms"}]))
    assert (told[0]["higher_is_better"], messages(told)) == (True, ["lost: value is missing; skipped"])


def test_bencher_measures_have_their_built_in_units_and_latency_leads():
    parse, serve = read(FIXTURES / "bencher-bmf.json")
    assert (parse["metric"], parse["value"], parse["other_metrics"]["file_size"]["unit"]) == ("time", 88.5e-9, "B")
    assert (serve["unit"], serve["value"], serve["higher_is_better"]) == ("ops/s", 9200, True)
    (own,) = read('{"a": {"Time": {"value": 3}}}')
    assert (own["metric"], own["unit"], own["value"]) == ("reported_time", "", 3)
