import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import polars as pl
import pyarrow as pa
import pytest

import benchhouse
from tests.store import helpers
from tests.store.helpers import result_file
from warehouse.loading import ingest as loading


def ingested(cli, *arguments):
    return cli("ingest", *arguments, "--format", "json")


def test_a_file_lands_with_the_defaults(cli, sql):
    (row,) = ingested(cli, result_file("r.json")).rows
    assert row == {
        "run_id": row["run_id"],
        "source": "r.json",
        "format": "pytorch",
        "results": 1,
        "ops": 0,
        "skipped": 0,
    }
    assert sql("SELECT suite, backend, host, device, commit_sha, value FROM results") == [
        {"suite": "adhoc", "backend": "pytorch", "host": "unknown", "device": "cpu", "commit_sha": None, "value": 0.002}
    ]


def test_identity_is_content_and_flags_never_the_path(cli, sql):
    (first,) = ingested(cli, result_file("r.json")).rows
    again = ingested(cli, shutil.copy("r.json", "copy.txt"))
    assert (again.rows[0]["run_id"], "landed before" in again.err) == (first["run_id"], True)
    twin = ingested(cli, "r.json", "--label", "x")
    assert twin.rows[0]["run_id"] != first["run_id"]
    assert "will not count as a repeat" in twin.err
    assert len(sql("FROM runs")) == 2


def test_bad_paths_are_reported_and_the_others_land_as_one_invocation(cli, sql):
    Path("junk.txt").write_text("nothing here\n")
    Path("empty").mkdir()
    bad = ["junk.txt", "missing.json", "empty", "x" * 300, ""]
    outcome = ingested(cli, result_file("a.json", 1), *bad, result_file("b.json", 2))
    assert (outcome.code, [row["source"] for row in outcome.rows]) == (2, ["a.json", "b.json"])
    assert outcome.err.count("error: ") == len(bad)
    assert len(sql("SELECT DISTINCT invocation_id FROM runs")) == 1


@pytest.mark.parametrize(
    "flag",
    [("--as", "nope"), ("--at", "noon"), ("--tag", "x"), ("--commit", "HEAD~1"), ("--label", os.fsdecode(b"\xff"))],
)
def test_a_bad_flag_is_reported_once(cli, home, flag):
    outcome = cli("ingest", result_file("a.json", 1), result_file("b.json", 2), *flag)
    assert (outcome.code, outcome.err.count("error: ")) == (2, 1)
    assert not home.exists()


def test_a_time_without_a_zone_is_utc_and_one_moment_is_one_identity(sql):
    noon = datetime(2026, 3, 1, 12, tzinfo=UTC)
    spellings = [noon.replace(tzinfo=None), noon, noon.astimezone(timezone(timedelta(hours=9)))]
    assert len({benchhouse.ingest(result_file("r.json"), at=at)[0].run_id for at in spellings}) == 1
    assert sql("SELECT started_at FROM runs") == [{"started_at": noon}]


def test_a_file_name_that_is_not_utf8(cli):
    assert ingested(cli, result_file(os.fsdecode(b"caf\xe9.json"))).rows[0]["source"] == "caf\ufffd.json"


def test_large_files_are_kept_only_when_asked(cli, sql, monkeypatch):
    cli("ingest", result_file("small.json", 1))
    monkeypatch.setattr(loading, "KEPT_SOURCE_BYTES", 10)
    cli("ingest", result_file("large.json", 2))
    cli("ingest", result_file("asked.json", 3), "--keep-source")
    kept = {row["source"]: row["bytes"] for row in sql("FROM stored_sources")}
    assert kept == {name: Path(name).read_bytes() for name in ("small.json", "asked.json")}


def test_standard_input(sql):
    done = helpers.benchhouse("ingest", "-", "--label", "piped", input=Path(result_file("r.json")).read_text())
    assert done.returncode == 0
    assert sql("SELECT source, label, value FROM results") == [{"source": "-", "label": "piped", "value": 0.002}]


def table_of(*commits):
    """The values are 1, 2, … in the order given."""
    rows = "".join(f"fold,{value},s,{commit}\n" for value, commit in enumerate(commits, 1))
    Path("history.csv").write_text("benchmark,value,unit,commit\n" + rows)
    return "history.csv"


@pytest.mark.parametrize("forgotten", [["v1"], ["v2"], ["v1", "v2"], ["v3", "v2"]])
def test_a_table_ingested_again_gets_back_its_forgotten_runs_in_their_places(cli, sql, forgotten):
    ingested(cli, table_of("v1", "v2", "v3"))
    ingested(cli, result_file("newer.json"))
    queries = (
        "SELECT * EXCLUDE (started_at) FROM results ORDER BY run_id, series_id",
        "SELECT run_id, position FROM history ORDER BY ALL",
        "SELECT * EXCLUDE (run_id) FROM stored_sources ORDER BY ALL",
    )
    before = [sql(query) for query in queries]
    for commit in forgotten:
        assert cli("forget", f"commit={commit}").code == 0
    assert f"the {len(forgotten)} of its 3 runs" in ingested(cli, "history.csv").err
    assert [sql(query) for query in queries] == before
    assert "landed before" in ingested(cli, "history.csv").err
    assert (len(cli("reparse", "commit=v2", "--format", "json").rows), cli("check").code) == (3, 0)


def test_a_table_of_which_one_run_was_imported_lands_whole_and_keeps_its_own_times(cli, sql, tmp_path):
    Path("dated.csv").write_text("benchmark,value,unit,time\nfold,1,s,2020-01-01\nfold,2,s,2021-01-01\n")
    ingested(cli, "dated.csv", "--home", tmp_path / "other")
    cli("export", "input_part=1", "--output", "one.zip", "--home", tmp_path / "other")
    cli("import", "one.zip")
    assert [run.is_new for run in benchhouse.ingest("dated.csv")] == [True, False]
    history = sql("SELECT year(started_at) AS year, value FROM history ORDER BY position")
    assert history == [{"year": 2020, "value": 1}, {"year": 2021, "value": 2}]


def test_an_empty_flag_is_no_flag(cli, sql):
    ingested(cli, table_of("v1"), "--commit", "", "--label", "")
    assert sql("SELECT commit_sha, label FROM runs") == [{"commit_sha": "v1", "label": None}]


def test_a_time_before_the_year_one_is_refused(cli):
    assert ingested(cli, result_file("a.json"), "--at", "0001-01-01T00:00+05:00").code == 2


def test_forgetting_a_path_lands_nothing_and_finds_its_content_under_any_flags(cli, sql):
    for label in ("one", "two"):
        ingested(cli, result_file("a.json"), "--label", label)
    changed = cli("forget", result_file("a.json", milliseconds=3))
    assert (changed.code, "no run has this content" in changed.err) == (2, True)
    assert "matches 2 runs" in cli("forget", result_file("a.json")).err
    assert (cli("forget", "a.json", "--all").code, sql("FROM runs")) == (0, [])


def test_piped_content_selects_its_runs_although_the_first_is_forgotten(cli, sql):
    ingested(cli, table_of("v1", "v2"))
    cli("forget", "commit=v1")
    done = helpers.benchhouse("runs", "-", "--format", "csv", input=Path("history.csv").read_text())
    assert (done.returncode, ",v2," in done.stdout, len(sql("FROM runs"))) == (0, True, 1)


def test_python_takes_a_time_as_text_and_names_an_argument_of_the_wrong_type(sql):
    benchhouse.ingest(result_file("r.json"), at="2026-03-01T14:00+02:00")
    assert sql("SELECT started_at FROM runs") == [{"started_at": datetime(2026, 3, 1, 12, tzinfo=UTC)}]
    with pytest.raises(benchhouse.InputError, match="label is 7, which is not text"):
        benchhouse.ingest("r.json", label=7)


@pytest.mark.parametrize("as_frame", [pl.DataFrame, pa.table])
def test_a_data_frame_lands_as_a_table_file_does(sql, as_frame):
    columns = {
        "benchmark": ["sort", "sort", 'a,"b'],
        "threads": [4, 4, 8],
        "value": [1.0, 3.0, 1.234],
        "unit": ["ms"] * 3,
    }
    assert [benchhouse.ingest(as_frame(columns), label="frame")[0].is_new for _ in range(2)] == [True, False]
    assert sql("SELECT benchmark, params, value, n FROM results ORDER BY value") == [
        {"benchmark": 'a,"b', "params": {"threads": "8"}, "value": 0.001234, "n": 1},
        {"benchmark": "sort", "params": {"threads": "4"}, "value": 0.002, "n": 2},
    ]
    with pytest.raises(benchhouse.InputError, match=r"data frame:1: .* it has no unit"):
        benchhouse.ingest(as_frame({"benchmark": ["sort"]}))


def test_only_hashes_are_shortened_in_the_list_of_runs(cli):
    names = ["release-2026.01", "release-2026.02", "202603011200"]
    ingested(cli, table_of(*names, "c0ffee" * 6))
    assert {*names, "c0ffeec0ff"} <= set(cli("runs").out.split())


def test_a_script_is_told_when_its_own_module_hides_the_warehouse_package():
    Path("warehouse.py").touch()
    done = subprocess.run([sys.executable, "-c", "import benchhouse"], capture_output=True, text=True)
    assert "Rename that, or start Python with -P" in done.stderr
