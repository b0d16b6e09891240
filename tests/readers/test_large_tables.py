"""A large table goes through Arrow in columns. It must land exactly as it would row by row. All values are made up."""

import random
import warnings
from pathlib import Path

import polars as pl
import pytest

import benchhouse
from benchhouse import InputError
from tests.readers.inputs import read
from warehouse.loading import tabled
from warehouse.readers import reading
from warehouse.readers.parsing import delimited_blocks
from warehouse.store.database import Database

# For each column, its usual cells and its odd ones.
CELLS = {
    "unit": (["ms", "us", "GB/s"], ["", "B", "value", "min"]),
    "benchmark": (["a", "mm<1,2>", 'q"x', "é"], ["", " a ", "e\u0301", "x\\y", "benchmark", "a\nb", "😀", '{"a"']),
    "size": (["1", "2"], ["", "2.0", "TRUE", "ü", " 2"]),
    "commit": (["c1", "c2"], [""]),
    "metric": ([""], ["Time", "memory"]),
    "value": (["1.5", "0.25", "3", "1.234", "7e-3", "12.0625"], ["", "nan", "-1", "1e200", "x", " 2 ", "1 234", "+4"]),
}
STRAY_LINES = ["", ",,,,,", "-,-,-,-,-,-", "warning: hot, slow", 'a,"cut', "1,2,3,4,5,6,7", ",".join(CELLS).upper()]


def messy_table(seed):
    draw = random.Random(seed)
    lines = [",".join(CELLS)]
    for _ in range(600):
        cells = [draw.choice(odd if draw.random() < 0.02 else usual) for usual, odd in CELLS.values()]
        lines.append(
            ",".join('"' + cell.replace('"', '""') + '"' if set(cell) & set(',"\n') else cell for cell in cells)
        )
        lines += draw.sample(STRAY_LINES, draw.random() < 0.02)
    return "\n".join(lines) + "\n"


@pytest.fixture
def in_columns(monkeypatch):
    """Has even a small table read in columns, in batches that end within runs and cases."""

    def switch(is_on=True):
        monkeypatch.setattr(reading, "FEWEST_IN_COLUMNS", 0 if is_on else 10**9)
        monkeypatch.setattr(delimited_blocks, "SHORTEST_BLOCK", 1 if is_on else 10**9)
        monkeypatch.setattr(delimited_blocks, "LINES_AT_ONCE", 97)
        monkeypatch.setattr(tabled, "ROWS_AT_ONCE", 7)

    switch()
    return switch


def landed(path, home, **flags):
    with warnings.catch_warnings(action="ignore"):
        benchhouse.ingest(path, home=home, **flags)
    with Database(home) as database:
        return [
            database.query(f"{query} ORDER BY ALL").values
            for query in (
                "SELECT * REPLACE (stddev::FLOAT AS stddev) FROM stored_results",
                "FROM stored_diagnostics",
                "SELECT run_id, commit_sha, input_part, result_count, skipped_count FROM stored_runs",
            )
        ]


@pytest.mark.parametrize(("seed", "flags"), [(1, {}), (2, {}), (3, {"commit": "c3"})])
def test_columns_land_what_single_rows_do(seed, flags, in_columns):
    Path("table.csv").write_text(messy_table(seed))
    results, diagnostics, runs = landed("table.csv", "columns", **flags)
    in_columns(False)
    assert [results, diagnostics, runs] == landed("table.csv", "rows", **flags)
    assert len(results) > 50 and len(diagnostics) > 10


def test_read_gives_the_same_in_the_same_order(in_columns):
    from_columns = read(messy_table(4))
    in_columns(False)
    assert from_columns == read(messy_table(4))


def test_the_figures_of_samples(in_columns, sql):
    rows = [("ten", value) for value in (9, 1, 8, 2, 7, 3, 6, 4, 5, 100)] + [("one", 4), ("two", 1), ("two", 3)]
    rows += [("equal", 0.1)] * 3
    pl.DataFrame(rows, {"benchmark": pl.String, "value": pl.Float64}, orient="row").with_columns(
        unit=pl.lit("s")
    ).write_parquet("table")
    benchhouse.ingest("table")
    found = sql("SELECT benchmark, value, low, high, round(stddev, 3), n FROM results ORDER BY seq")
    assert [tuple(row.values()) for row in found] == [
        ("ten", 5.5, 2, 9, 30.152, 10),
        ("one", 4, None, None, None, 1),
        ("two", 2, None, None, 1.414, 2),
        ("equal", 0.1, None, None, 0, 3),
    ]
    assert sql("SELECT benchmark FROM results WHERE stddev = 0") == [{"benchmark": "equal"}]


@pytest.mark.parametrize("row", ["get/hunter2-xyz,eu,1,s", "get,hunter2-xyz,1,s"])
def test_a_secret_is_masked(row, in_columns, sql, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "hunter2-xyz")
    Path("table.csv").write_text(f"benchmark,region,value,unit\nput,eu,1,s\n{row}\n")
    benchhouse.ingest("table.csv")
    stored = str(sql("SELECT benchmark, params FROM results"))
    assert "hunter2" not in stored and "***" in stored


@pytest.mark.parametrize(("row", "cause"), [(b"caf\xe9,1,s", "not UTF-8"), (b"a,1,?s", "is no unit")])
def test_garbled_text_is_refused_with_its_line(row, cause, in_columns):
    with pytest.raises(InputError, match=cause) as refusal:
        read(b"benchmark,value,unit\n" + b"b,1,s\n" * 5 + row + b"\nc,1,s\n")
    assert refusal.value.line == 7


def test_a_file_that_has_grown_lands_only_its_new_run(in_columns, sql):
    for commits in (["c1"], ["c1", "c2"]):
        rows = [f"b{number},{number + 1},s,{commit}\n" for commit in commits for number in range(20)]
        Path("table.csv").write_text("benchmark,value,unit,commit\n" + "".join(rows))
        runs = benchhouse.ingest("table.csv")
    assert [run.is_new for run in runs] == [False, True]
    assert len(sql("FROM results")) == 40
