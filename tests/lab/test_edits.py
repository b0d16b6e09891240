"""Which changes in the user's folder make a run dirty."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from flows.checkouts.working_tree import WorkingTree
from flows.suite.loading import load_suite
from tests.lab.support import commit, git, prints, write_suite


@pytest.fixture
def tree(home):
    """Looks at the folder as a new flow would."""
    commit({"code.py": "1", "results.csv": "old", ".gitignore": "*.ignored"})
    suite = load_suite(write_suite('[backends.x]\nrun = "true"\ncollect = ["*.csv"]'))
    return lambda: WorkingTree(Path.cwd(), Path.cwd(), suite, home)


def edits(tree):
    return sorted(tree().at_start.files)


def test_an_untracked_file_is_an_edit_unless_it_is_ignored_collected_or_the_suite_file(tree):
    Path("deep").mkdir()
    for name in ("deep/new module.py", "cache.ignored", "new.csv"):
        Path(name).write_text("1")
    git("config", "status.showUntrackedFiles", "no")
    assert edits(tree) == ["deep/new module.py"]


def test_edits_are_the_same_only_with_the_same_content(tree):
    def hash_with(text):
        Path("code.py").write_text(text)
        return tree().at_start.hash

    first, second, again, none = map(hash_with, ("2", "3", "2", "1"))
    assert (first == again, first == second, none) == (True, False, None)


def test_an_edit_that_git_status_hides_counts(tree):
    git("update-index", "--assume-unchanged", "code.py")
    assert edits(tree) == []
    Path("code.py").write_text("2")
    assert edits(tree) == ["code.py"]


def test_an_edit_in_a_submodule_counts(tree, tmp_path_factory):
    commit({"kernel.c": "1"}, cwd=(library := tmp_path_factory.mktemp("library")))
    git("-c", "protocol.file.allow=always", "submodule", "add", library, "library")
    git("config", "submodule.library.ignore", "all")
    commit({})
    Path("library/kernel.c").write_text("2")
    assert edits(tree) == ["library/kernel.c"]


def test_what_a_command_wrote_is_no_edit_until_someone_else_changes_it(tree):
    with tree().watching("build"):
        for name in ("generated.c", "results.csv", "code.py"):
            Path(name).write_text("written")
    assert edits(tree) == ["code.py"]
    Path("generated.c").write_text("edited by hand")
    assert edits(tree) == ["code.py", "generated.c"]


def test_a_file_that_was_there_before_is_the_commands_only_while_it_rewrites_it(tree):
    Path("new.py").write_text("1")
    first = tree()
    with first.watching("run"):
        Path("new.py").write_text("22")
    assert first.edits() == first.at_start and edits(tree) == []
    with tree().watching("run"):
        pass
    assert edits(tree) == ["new.py"]


@pytest.mark.slow
def test_runs_stay_clean_beside_their_own_output_and_name_a_new_file(api, cli, sql):
    write_suite(f'[backends.x]\nbuild = "date +%N > built"\nrun = "echo >> count; {prints()}"')
    commit({})
    subprocess.run(f"{sys.executable} -m benchhouse run --repeats 2 2>&1 | tee log", shell=True, check=True)
    assert [run["dirty"] for run in sql("FROM runs")] == [False, False]
    assert "uncommitted changes in log, so" in cli("run", "--repeats", 2).err
    assert len({run["edits"] for run in sql("FROM runs WHERE dirty")}) == 1


def test_what_benchhouse_wrote_is_no_edit_until_someone_changes_it(tree, cli):
    assert cli("sql", "SELECT 1", "--output", "answer.json").code == cli("dashboard", "--out", "site").code == 0
    assert edits(tree) == []
    later = Path("answer.json").stat().st_mtime + 5
    os.utime("answer.json", (later, later))
    assert edits(tree) == ["answer.json"]


def test_a_tracked_file_that_changes_during_the_last_run_makes_it_dirty(api, cli, sql):
    write_suite(f'[backends.x]\nrun = "echo 2 > code.py; {prints()}"')
    commit({"code.py": "1"})
    assert (cli("run").code, sql("SELECT dirty FROM runs")) == (0, [{"dirty": True}])


def test_a_stray_file_does_not_make_a_slow_commit_its_own_baseline(api, cli):
    write_suite(f'repeats = 3\n[backends.x]\nrun = "{prints("$(cat level).$$")}"')
    commit({"level": "100"})
    assert cli("run").code == 0
    commit({"level": "300"})
    assert cli("run", "--fail-on-regression", 5).code == 1
    Path("notes.txt").touch()
    assert cli("run", "--fail-on-regression", 5).code == 1
