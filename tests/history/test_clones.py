"""Clones that share a warehouse know different parts of history, and none may spoil what another has recorded."""

import os
import time
from pathlib import Path

from tests.lab.support import commit, git
from warehouse.commits.nearest import may_hide_nearer
from warehouse.store.database import Database


def clone(project, name, *flags):
    git("clone", *flags, project.as_uri(), project.parent / name)
    return project.parent / name


def test_a_clone_that_is_behind_and_has_a_commit_of_its_own_drops_nothing(measured, project, cli, baseline):
    shas = [measured()]
    behind = clone(project, "behind")
    shas += [measured(), measured()]
    os.chdir(behind)
    commit({}, "not pushed")
    assert (cli("history").code, baseline()) == (0, shas)


def test_a_clone_that_has_not_heard_of_an_amend_does_not_bring_the_commit_back(
    measured, measure, project, cli, baseline
):
    first, dropped = measured(), measured()
    stale = clone(project, "stale")
    git("commit", "--amend", "-m", "mended")
    mended = measure()
    os.chdir(stale)
    assert (cli("history").code, baseline()) == (0, [first, mended])
    os.chdir(project)
    git("reset", "--hard", dropped)
    assert (cli("history").code, baseline()) == (0, [first, dropped])


def test_a_full_clone_drops_what_only_shallow_ones_have_seen(measure, project, baseline):
    def job(name, *flags):
        os.chdir(clone(project, name, *flags))
        sha = measure()
        os.chdir(project)
        return sha

    commit({}, "first")
    first = job("1", "--depth=1")
    commit({}, "bad")
    job("2", "--depth=1")
    git("commit", "--amend", "--allow-empty", "-m", "mended")
    assert [first, job("3")] == baseline()


def test_a_shallow_merge_may_hide_a_nearer_baseline_behind_its_first_parent(measured, measure, project, home):
    fork = measured()
    git("switch", "--create", "idea")
    idea = measured()
    git("switch", "main")
    measured(), commit({}, "unmeasured"), commit({}, "unmeasured too")
    git("switch", "--create", "merged")
    git("merge", "--no-edit", "idea")
    os.chdir(clone(project, "shallow", "--depth=1"))
    merge = measure()
    with Database(home) as database:
        assert [may_hide_nearer(database, sha, [fork]) for sha in (merge, idea)] == [True, False]


def test_a_tag_called_main_does_not_hide_the_branch(measured, baseline):
    first = measured()
    git("tag", "main")
    git("switch", "--create", "idea")
    measured()
    assert baseline() == [first]


def test_an_acceptance_outlives_the_run_that_it_names(measured, measure, cli, sql):
    for _ in range(6):
        measured(10)
    step = measured(30)
    measure(30)
    for _ in range(4):
        measured(30)
    assert cli("accept", step, "--note", "intended").code == 0
    assert cli("forget", sql("FROM acceptances")[0]["run_id"]).code == 0
    assert [row["note"] for row in cli("changes", "--all", "--format", "json").rows] == ["intended"]


def test_ingest_at_the_checked_out_branch_sees_edits_and_new_source_files(measure, sql):
    commit({"code.py": "1"})
    Path("old-results.txt").touch()
    measure()
    Path("fast_path.py").touch()
    measure()
    Path("fast_path.py").replace("code.py")
    measure(commit="main")
    assert [run["dirty"] for run in sql("FROM runs ORDER BY landed_at")] == [False, True, True]


def criterion_result(title, nanoseconds, folder="criterion"):
    (new := Path("..", folder, title, "new")).mkdir(parents=True)
    (new / "benchmark.json").write_text(f'{{"title": "{title}"}}')
    (new / "estimates.json").write_text(f'{{"mean": {{"point_estimate": {nanoseconds}}}}}')
    (new / "sample.json").write_text(f'{{"iters": [1, 1], "times": [{nanoseconds}, {nanoseconds}]}}')


def test_criterion_results_from_before_a_switch_are_left_out(cli, sql):
    commit({})
    git("switch", "--create", "slow")
    commit({})
    time.sleep(1.1)
    criterion_result("encode", 188)
    git("switch", "main")
    time.sleep(0.05)
    criterion_result("decode", 13)
    assert cli("ingest", "../criterion", "--commit", "HEAD").code == 0
    assert sql("SELECT benchmark FROM results") == [{"benchmark": "decode"}]


def test_a_copied_criterion_result_that_has_landed_is_left_out(cli, sql):
    for folder, results in (("first", {"old": 18.123456789012}), ("copy", {"old": 18.123456789012, "new": 13})):
        for title, nanoseconds in results.items():
            criterion_result(title, nanoseconds, folder)
        assert cli("ingest", f"../{folder}", "--label", folder).code == 0
    assert sql("SELECT benchmark FROM results WHERE label = 'copy'") == [{"benchmark": "new"}]
