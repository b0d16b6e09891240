"""History follows git: the view `commits`, and what is in the baseline's history."""

import json
import os
from pathlib import Path

import pytest

from tests.lab.support import commit, git
from tests.verdicts.landing import Lab
from warehouse.git import find_commit

pytestmark = pytest.mark.slow


def steps(cli):
    return [(row["commit_sha"], row["verdict"]) for row in cli("changes", "--format", "json").rows]


def test_commits_has_the_measured_ones_and_those_between(measured, sql):
    commit({}, "before")
    first = measured(message="first")
    between = commit({}, "between; 'quoted'\n\nbody")
    last = measured(message="last")
    commit({}, "after")
    rows = sql("SELECT commit_sha, parents, subject, author, is_on_baseline FROM commits ORDER BY history_time")
    assert [(row["commit_sha"], row["subject"]) for row in rows] == [
        (first, "first"),
        (between, "between; 'quoted'"),
        (last, "last"),
    ]
    assert (rows[2]["parents"], rows[2]["author"], rows[2]["is_on_baseline"]) == ([between], "Test", True)


def test_a_step_is_found_after_a_pull_has_made_first_parents_short(measured, cli, baseline):
    shas = [measured()]
    git("branch", "laptop")
    shas += [measured() for _ in range(7)]
    git("switch", "laptop")
    commit({"note": ""})
    git("merge", "--no-edit", "main")
    git("switch", "main")
    git("merge", "--ff-only", "laptop")
    shas += [measured(30) for _ in range(4)]
    assert baseline() == shas
    assert steps(cli) == [(shas[8], "slower")]


def test_a_merged_branch_that_lacked_a_speedup_makes_no_step(measured, cli, baseline):
    for _ in range(5):
        measured(10)
    git("branch", "idea")
    faster = [measured(5) for _ in range(10)]
    git("switch", "idea")
    side = [measured(10) for _ in range(9)]
    git("switch", "main")
    git("merge", "--no-edit", "idea")
    for _ in range(5):
        measured(5)
    assert set(side) < set(baseline())
    assert steps(cli) == [(faster[0], "faster")]


@pytest.mark.parametrize(
    "rewrite", [("commit", "--amend", "--allow-empty", "-m", "again"), ("reset", "--hard", "HEAD~1")]
)
def test_a_commit_that_left_the_branch_leaves_history_without_a_landing(measured, cli, sql, rewrite):
    kept, gone = measured(), measured(30)
    git(*rewrite)
    assert [row["commit_sha"] for row in cli("history", "--format", "json").rows] == [kept]
    assert sql("SELECT commit_sha FROM history") == sql("SELECT commit_sha FROM selected_runs('suite=adhoc')")
    assert len(cli("runs", f"commit={gone}", "--format", "json").rows) == 1
    git("reset", "--hard", gone)
    assert [row["commit_sha"] for row in cli("history", "--format", "json").rows] == [kept, gone]


def test_a_branch_joins_the_baseline_only_when_it_is_merged(measured, cli, baseline):
    first = measured()
    git("switch", "-c", "idea")
    idea = measured(30)
    assert baseline() == [first]
    assert [len(cli("history", "--format", "json", *flag).rows) for flag in ([], ["--all"])] == [1, 2]
    git("switch", "main")
    git("merge", "--ff-only", "idea")
    cli("changes")
    assert baseline() == [first, idea]


def test_a_feature_branch_is_not_its_own_baseline(measured, baseline, monkeypatch, tmp_path):
    git("checkout", "-b", "develop")
    first = measured()
    git("switch", "-c", "idea")
    measured()
    git("clone", "--single-branch", "--branch", "idea", ".", tmp_path / "ci")
    monkeypatch.chdir(tmp_path / "ci")
    git("remote", "set-head", "origin", "--delete")
    (tmp_path / "event.json").write_text(json.dumps({"repository": {"default_branch": "develop"}}))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
    measured()
    assert baseline() == [first]


def test_a_clone_that_is_behind_drops_nothing_and_a_forced_push_does(measured, measure, baseline, project, monkeypatch):
    first = measured()
    git("clone", ".", "../behind")
    second = measured()
    monkeypatch.chdir("../behind")
    measure()
    assert baseline() == [first, first, second]
    git("pull")
    git("commit", "--amend", "-m", "reworded", cwd=project)
    git("fetch")
    git("switch", "--detach", "origin/main")
    third = measure()
    assert baseline() == [first, first, third]


def test_a_fresh_clone_drops_what_a_forced_push_has_replaced(measured, measure, baseline, project, monkeypatch):
    first, _ = measured(), measured()
    git("commit", "--amend", "-m", "reworded")
    git("clone", project.as_uri(), "../fresh")
    monkeypatch.chdir("../fresh")
    assert [first, measure()] == baseline()


def test_shallow_clones_are_ordered_by_their_parents_whatever_the_clock_says(measure, baseline, project, monkeypatch):
    shas = []
    for number, year in enumerate((2030, 2020, 2025)):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{year}-01-01T00:00:00Z")
        shas.append(commit({}, cwd=project))
        git("clone", "--depth=1", project.as_uri(), project.parent / f"job-{number}")
        monkeypatch.chdir(project.parent / f"job-{number}")
        measure()
    assert baseline() == shas


def test_runs_that_landed_without_the_graph_join_it(cli, home, baseline):
    """As those of an older warehouse: in full or abbreviated, and with a depth that misleads."""
    lab, shas = Lab(home), [commit({}, f"step {number}") for number in range(3)]
    for sha, depth in zip((shas[0], shas[1][:8], shas[2]), (9, 5, 1), strict=True):
        lab.run(1, commit_sha=sha, commit_depth=depth, commit_time=find_commit(Path.cwd(), sha).time)
    lab.land()
    cli("history")
    assert baseline() == [shas[0], shas[1][:8], shas[2]]


def test_an_export_takes_the_graph_along(measured, cli, sql, tmp_path, monkeypatch):
    measured(), commit({}), measured()
    graph = sql("FROM commits ORDER BY history_time")
    cli("export", "latest", "--output", tmp_path / "runs.zip")
    monkeypatch.chdir(tmp_path)
    cli("import", "runs.zip", "--home", "other")
    imported = cli("sql", "FROM commits ORDER BY history_time", "--home", "other", "--format", "json").rows
    assert [row["commit_sha"] for row in imported] == [row["commit_sha"] for row in graph]


@pytest.mark.parametrize("commits", [True, False])
def test_unrelated_repositories_have_series_of_their_own(cli, sql, tmp_path, monkeypatch, commits):
    for name, value in (("one", 10), ("other", 50), ("one", 11)):
        (tmp_path / name).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / name)
        commit({"name": name})
        Path("out.csv").write_text(f"benchmark,value,unit\nparse,{value},ms\n")
        cli("ingest", "out.csv", *(["--commit", "HEAD"] if commits else []))
    series = sql("SELECT list(value ORDER BY position) AS all FROM history GROUP BY series_id ORDER BY 1")
    assert [row["all"] for row in series] == [[0.01, 0.011], [0.05]]


def test_a_repository_keeps_its_series_when_its_first_commit_is_rewritten(measured, measure, sql):
    measured()
    git("commit", "--amend", "-m", "reworded")
    measure()
    assert len(sql("SELECT DISTINCT series_id FROM results")) == 1


def test_head_with_edits_is_ingested_as_dirty(measured, measure, sql):
    sha = measured()
    Path("file-0").write_text("edited")
    measure()
    measure(commit=sha)
    assert [run["dirty"] for run in sql("FROM runs ORDER BY landed_at")] == [False, True, False]


def test_a_repository_that_git_refuses_is_not_taken_for_none(cli, sql, monkeypatch):
    sha = commit(
        {"out.csv": "benchmark,value,unit\nparse,1,ms\n", "benchhouse.toml": 'name="s"\nbackends.b.run="true"'}
    )
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    for command in (["ingest", "out.csv", "--commit", sha], ["run"]):
        refused = cli(*command)
        assert (refused.code, f"--add safe.directory {os.path.realpath('.')}" in refused.err) == (2, True)
    assert sql("FROM runs") == []
