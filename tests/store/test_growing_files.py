"""Files and folders that are ingested again after more was written to them."""

import json
import os
import time
from pathlib import Path

import pytest

from tests.lab.support import commit


@pytest.fixture
def ingest(cli):
    def land(rows, *flags, header="benchmark,value,unit,commit", name="all.csv"):
        Path(name).write_text("\n".join([header, *rows, ""]))
        return cli("ingest", name, *flags, "--format", "json")

    return land


@pytest.fixture
def stored(sql):
    query = "SELECT commit_sha, samples FROM results ORDER BY commit_sha, samples"
    return lambda: [tuple(row.values()) for row in sql(query)]


ROWS = ["w,1,s,v1", "w,2,s,v2", "w,3,s,v3"]


@pytest.mark.parametrize("grown", [ROWS, ROWS[::-1], ROWS[1:]], ids=["appended", "newest first", "sliding"])
def test_a_table_that_has_grown_lands_only_its_new_runs(ingest, stored, cli, grown):
    ingest(ROWS[:2])
    again = ingest(grown, name="renamed.csv")
    assert (len(again.rows), "landed the 1 of its" in again.err) == (len(grown), True)
    assert "landed before" in ingest(grown).err
    assert (cli("reparse").code, cli("check").code) == (0, 0)
    assert stored() == [("v1", [1]), ("v2", [2]), ("v3", [3])]


def test_a_run_that_has_gained_rows_replaces_its_earlier_self(ingest, stored, cli):
    ingest(ROWS[:2])
    assert "takes its place" in ingest([*ROWS[:2], "w,1.5,s,v1"]).err
    assert cli("reparse").code == 0
    ingest(ROWS[:2])
    assert stored() == [("v1", [1, 1.5]), ("v2", [2])]


def test_another_pass_over_the_same_commits_is_repeats(ingest, stored):
    ingest(ROWS)
    ingest(["w,1,s,v1", "w,2.1,s,v2", "w,3.1,s,v3"])
    assert len(stored()) == 6


def test_timed_rows_stay_with_the_commit_that_they_were_ingested_under(ingest, stored):
    rows, header = ["w,1,s,2026-01-01", "w,2,s,2026-01-02"], "benchmark,value,unit,time"
    ingest(rows[:1], "--commit", "v1", header=header)
    ingest(rows, "--commit", "v2", header=header)
    assert stored() == [("v1", [1]), ("v2", [2])]


def test_untimed_rows_that_were_appended_are_refused_under_another_commit(ingest, stored):
    header = "benchmark,value,unit"
    ingest(["w,1,s"], "--commit", "v1", header=header)
    refused = ingest(["w,1,s", "w,2,s"], "--commit", "v2", header=header)
    assert (refused.code, "it was added to" in refused.err) == (2, True)
    ingest(["w,1,s", "w,2,s"], "--commit", "v1", header=header)
    assert stored() == [("v1", [1, 2])]


def test_the_runs_of_a_table_keep_their_source_when_one_is_forgotten_or_old(ingest, cli, sql):
    ingest(["w,1,s,2001-01-01", "w,2,s,2002-01-01", "w,3,s,2099-01-01"], header="benchmark,value,unit,time")
    assert cli("prune", "--older-than", "1y").code == cli("forget", "input_part=0").code == 0
    cli("compact")
    assert len(cli("reparse", "--format", "json").rows) == 2
    assert [row["value"] for row in sql("FROM history ORDER BY position")] == [2, 3]


def write_result(name, nanoseconds, age_s):
    folder = Path("criterion", name, "new")
    folder.mkdir(parents=True, exist_ok=True)
    files = {
        "benchmark.json": {"title": name},
        "estimates.json": {"mean": {"point_estimate": nanoseconds}},
        "sample.json": {"iters": [1, 2], "times": [nanoseconds, 2 * nanoseconds]},
    }
    for file, content in files.items():
        (folder / file).write_text(json.dumps(content))
        os.utime(folder / file, (time.time() - age_s,) * 2)


@pytest.fixture
def last_landed(sql):
    return lambda: sorted(row["benchmark"] for row in sql("FROM selected_results('latest')"))


def test_criterion_results_from_long_before_the_others_are_left_out(cli, last_landed):
    for name, age_s in (("removed", 86400), ("first", 300), ("last", 0)):
        write_result(name, 5, age_s)
    assert "an earlier run wrote them: removed." in cli("ingest", "criterion").err
    assert (cli("reparse").code, last_landed()) == (0, ["first", "last"])


def test_a_criterion_result_that_has_landed_does_not_land_again_beside_a_fresh_one(cli, last_landed):
    write_result("skipped", 5, 20), write_result("rerun", 6, 10)
    cli("ingest", "criterion")
    write_result("rerun", 7, 0)
    cli("ingest", "criterion")
    assert last_landed() == ["rerun"]


@pytest.mark.parametrize(("ages", "landed"), [((90, 0), ["b"]), ((90, 80), ["a", "b"]), ((10, 0), ["a", "b"])])
def test_criterion_results_from_both_sides_of_the_commit(cli, last_landed, monkeypatch, ages, landed):
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) - 60} +0000")
    commit({})
    write_result("a", 5, ages[0]), write_result("b", 6, ages[1])
    cli("ingest", "criterion", "--commit", "HEAD")
    assert last_landed() == landed


def test_a_criterion_folder_that_has_not_changed_is_not_filed_under_the_next_commit(cli):
    write_result("a", 5, 0)
    outcomes = [commit({}) and cli("ingest", "criterion", "--commit", "HEAD") for _ in range(2)]
    assert ([done.code for done in outcomes], "nothing in it has changed" in outcomes[1].err) == ([0, 2], True)


@pytest.mark.parametrize("order", [("gcc", "clang"), ("clang", "gcc")])
def test_another_file_under_another_label_is_no_version_of_the_first(order, cli, sql):
    Path("gcc.csv").write_text("benchmark,value,unit,commit\nsize,4096,B,aaaaaa1\n")
    Path("clang.csv").write_text(Path("gcc.csv").read_text() + "speed,2,ms,aaaaaa1\n")
    for name in order:
        assert cli("ingest", f"{name}.csv", "--label", name).code == 0
    assert {run["label"]: run["result_count"] for run in sql("FROM runs")} == {"gcc": 1, "clang": 2}
