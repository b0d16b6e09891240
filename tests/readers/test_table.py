import json
import os
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest
from pytest import approx

from benchhouse import InputError
from benchhouse.api import torch_measurements
from tests.readers.inputs import TABLE, messages, read, values

EXPECTED = [("fold", {"threads": "4"}, [1.5e-6, 2.5e-6]), ("scan", {"threads": "8"}, [0.02025])]


def samples(content):
    return [(row["benchmark"], row["params"], row["samples"]) for row in read(content)]


def column(name, *cells):
    others = {"value": ("unit", "s"), "time": ("value;unit", "1;s"), "unit": ("value", "2")}[name]
    return f"benchmark;{name};{others[0]}\n" + "".join(f"b{n};{cell};{others[1]}\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.replace(",", "\t"),
        TABLE.replace(",", ";").replace(".", ","),
        "sep=;\n" + TABLE.replace(",", ";"),
        "Nightly results, March\n,,,\n\n" + TABLE.replace("\nscan", "\n,,,\n\nscan"),
        TABLE.replace("benchmark,threads,value,unit", " Benchmark , THREADS,Value,Unit"),
        TABLE.replace("\n", ",,\n").replace(",4,", ",4.0,"),
        TABLE.replace("\nscan", "\nbenchmark,threads,value,unit\nwarning: hot, throttling\nscan"),
        "".join(f"{index or ''},{line}\n" for index, line in enumerate(TABLE.splitlines())),
        "".join(
            f"| {line.replace(',', ' | ')} |\n" for line in TABLE.replace("unit\n", "unit\n-,-,-,-\n").splitlines()
        ),
    ],
)
def test_the_ways_that_spreadsheets_and_people_write_it(text):
    assert samples(text) == EXPECTED
    assert not read(text).diagnostics


def test_json_and_parquet():
    frame = pl.read_csv(TABLE.encode())
    frame.write_parquet("table")
    wrapped = json.dumps({"rows": frame.to_dicts()}, indent=2)
    for content in (frame.write_ndjson(), frame.write_json(), wrapped, Path("table")):
        assert samples(content) == EXPECTED


def test_quoted_cells_hold_delimiters_quotes_and_line_breaks():
    assert values('benchmark,value,unit\n"a, ""b""\nc",1,s\n> 5 items,2,s\n') == [('a, "b"\nc', 1), ("> 5 items", 2)]


def test_accents_are_one_series_however_they_are_encoded():
    assert samples("benchmark,value,unit\ncaf\u00e9,1,s\ncafe\u0301,2,s\n") == [("café", {}, [1, 2])]


def test_go_style_names_in_a_tsv_are_read_once():
    rows = read("benchmark\tsize\tvalue\tunit\nBenchmarkGet\t4\t12.5\tns/op\n")
    assert [(row["format"], row["value"]) for row in rows] == [("table", 12.5e-9)]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1.234", "1.234,5"], [1234, 1234.5]),
        (["1\u00a0234,5", "1,5E+03"], [1234.5, 1500]),
    ],
)
def test_the_column_settles_its_decimal_mark(cells, numbers):
    assert [value for _, value in values(column("value", *cells))] == numbers


def test_a_number_that_nothing_settles_is_refused():
    with pytest.raises(InputError, match="text:3: the value 1,234 may have"):
        read(column("value", "12", "1,234"))
    with pytest.raises(InputError, match=r"text:2: the value 1\.234 may have"):
        read(column("value", "1.234"))


@pytest.mark.parametrize("cell", ["NaN", "inf", "-1", "", "#DIV/0!", "1e999", "1_000"])
def test_a_bad_value_costs_only_its_row(cell):
    rows = read(f"benchmark,value,unit\na,1,s\na,{cell},s\na,3,s\n")
    assert (rows[0]["samples"], [row["line"] for row in rows.diagnostics]) == ([1, 3], [3])


@pytest.mark.parametrize(
    "cells",
    [
        ["2026-03-02T12:00:00Z"],
        ["2026-03-02 14:00 +02:00"],
        ["2026/03/02 12:00"],
        ["2 March 2026 13:00 GMT+1"],
        ["Mar 2, 2026 12:00 PM"],
        ["02.03.2026 12:00"],
        ["02/03/2026 12:00", "13/03/2026"],
        ["3/2/26 12:00", "3/13/26"],
        ["1772452800"],
        ["1772452800000"],
        ["46083,5"],
    ],
)
def test_date_spellings(cells):
    assert read(column("time", *cells))[0]["run"]["time"] == datetime(2026, 3, 2, 12, tzinfo=UTC)


def test_a_date_that_nothing_settles_is_refused():
    with pytest.raises(InputError, match="text:2: the date 02/03/2026 may have the day or the month first"):
        read(column("time", "02/03/2026"))


@pytest.mark.parametrize("cell", ["0.53", "12:30", "March 2", "2026-03-02 12:00 XYZ"])
def test_what_is_no_whole_date_is_not_completed_by_guessing(cell):
    with pytest.raises(InputError, match="is not a date"):
        read(column("time", cell))


def test_units():
    rows = read(column("unit", "msec", "Seconds", "us/op", "min", "GB/s", "MB"))
    assert [(row["metric"], row["value"], row["higher_is_better"]) for row in rows] == [
        *[("time", approx(seconds), False) for seconds in (2e-3, 2, 2e-6, 120)],
        ("GB/s", 2, True),
        ("MB", 2, False),
    ]


def test_time_is_the_primary_metric_and_a_metric_has_one_unit():
    (row,) = rows = read(
        "benchmark,metric,value,unit,higher_is_better\na,hits,5,MB,yes\na,hits,9,kB,yes\na,time,2,s,\n"
    )
    hits = row["other_metrics"]["hits"]
    assert (row["metric"], hits["samples"], hits["higher_is_better"]) == ("time", [5], True)
    assert messages(rows) == ["a: hits is in kB here and in MB above; skipped"]


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match="no column unit"):
        read("benchmark,value\na,1\n")


def test_history_lands_as_runs_at_the_repositorys_commits(cli, sql):
    def git(*arguments):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.org"]
        return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout

    git("init")
    for _ in range(3):
        git("commit", "--allow-empty", "-m", "step")
    third, _, first = git("rev-list", "HEAD").split()
    commits = [third[:8], first, "0123456789", "v1.0"]
    Path("history").write_text("benchmark,value,unit,commit\n" + "".join(f"a,1,s,{name}\n" for name in commits))
    assert cli("ingest", "history").code == 0
    runs = sql("SELECT commit_sha, commit_depth FROM runs ORDER BY input_part")
    assert [tuple(run.values()) for run in runs] == [(third, 3), (first, 1), ("0123456789", None), ("v1.0", None)]


MEASURE = """
import json, runpy, sys, torch
from torch.utils.benchmark import Timer
timer = Timer("x @ x", globals={"x": torch.ones(8, 8)}, label="matmul", sub_label="8", description="f32")
measurement = timer.blocked_autorange(min_run_time=0.02)
runpy.run_path(sys.argv[1])["write_torch_measurements"]([measurement], "torch.jsonl", host="lab")
print(json.dumps([measurement.median, measurement.times]))
"""


def test_real_torch_measurements_keep_their_samples():
    if not (python := os.environ.get("TORCH_PYTHON")):
        pytest.skip("needs TORCH_PYTHON to name a Python with PyTorch")
    done = subprocess.run([python, "-c", MEASURE, torch_measurements.__file__], check=True, capture_output=True)
    median, times = json.loads(done.stdout)
    (row,) = read(Path("torch.jsonl"))
    assert (row["benchmark"], row["params"]) == ("matmul/8", {"description": "f32", "threads": "1"})
    assert (row["samples"], row["run"]) == (times, {"backend": "pytorch", "host": "lab"})
    assert row["value"] == approx(median, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("text", "doubted"),
    [
        ("benchmark,unit,value\na,s,1200\nb,s,8123", "value"),
        ("benchmark,unit,value\na,s,1200\nb,s,8123\n", None),
        ("benchmark,unit,value,threads\na,s,1,1\nb,s,2,1", "threads"),
        ("benchmark,value,unit\na,1,s\nb,2,ms", None),
    ],
)
def test_a_last_cell_that_may_be_cut_is_read_with_a_warning(text, doubted):
    rows = read(text)
    assert len(rows) == 2
    assert messages(rows) == ([f"the last line has no line end, so its {doubted} may be cut off"] if doubted else [])


def test_a_table_whose_columns_have_other_names_is_told_the_right_ones():
    with pytest.raises(InputError, match="columns benchmark, value and unit"):
        read("name,value,unit\nfold,1.5,ms\n")
