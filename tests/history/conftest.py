import os
from pathlib import Path

import pytest

import benchhouse
from tests.lab.support import commit, git


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The tests start in an empty repository, with a folder for result files beside it."""
    for name, value in (("GIT_CONFIG_GLOBAL", os.devnull), ("GIT_CONFIG_NOSYSTEM", "1")):
        monkeypatch.setenv(name, value)
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    git("init", "-b", "main")
    return Path.cwd()


@pytest.fixture
def measure(tmp_path):
    """Ingests a made-up time, in milliseconds, for the commit that is checked out. Gives the commit."""
    files = (tmp_path / f"result-{number}.csv" for number in range(10_000))
    count = iter(range(10_000))

    def ingest(milliseconds=10, **flags):
        path = next(files)
        path.write_text(f"benchmark,value,unit\nwork,{milliseconds * (1 + next(count) * 37 % 101 / 1e4)},ms\n")
        benchhouse.ingest(path, **{"commit": "HEAD"} | flags)
        return git("rev-parse", "HEAD")

    return ingest


@pytest.fixture
def measured(measure):
    """Makes a commit on the current branch, and measures it."""
    names = (f"file-{number}" for number in range(10_000))

    def both(milliseconds=10, message="change", **flags):
        commit({next(names): ""}, message)
        return measure(milliseconds, **flags)

    return both


@pytest.fixture
def baseline(sql):
    """The commits of the baseline's history, in order."""
    return lambda: [row["commit_sha"] for row in sql("FROM history WHERE is_baseline ORDER BY series_id, position")]
