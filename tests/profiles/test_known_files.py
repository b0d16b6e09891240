import os
import time
from pathlib import Path

import pytest

from tests.profiles.logs import op, write
from warehouse import known_files


@pytest.fixture(autouse=True)
def small_files_count(monkeypatch):
    monkeypatch.setattr(known_files, "LEAST_BYTES", 0)


@pytest.fixture
def settled(monkeypatch):
    monkeypatch.setattr(known_files, "SETTLED_NS", 0)


def test_an_unchanged_file_is_hashed_once(settled, home):
    path = Path(write("text"))
    assert [known_files.content_hash_of(path, home, lambda: answer) for answer in "ab"] == ["a", "a"]  # noqa: B023


def test_a_file_that_was_just_written_is_not_remembered(home):
    path = Path(write("text"))
    assert [known_files.content_hash_of(path, home, lambda: answer) for answer in "ab"] == ["a", "b"]  # noqa: B023


def test_an_edit_that_keeps_size_and_modification_time_is_noticed(settled, profile):
    before = Path(write(op(usec=10))).stat()
    assert profile("profile.log", "--format", "json").rows[0]["tot_usec"] == 10
    time.sleep(0.05)
    os.utime(write(op(usec=20)), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert profile("profile.log", "--format", "json").rows[0]["tot_usec"] == 20


def test_a_forgotten_run_lands_again(settled, profile, cli, sql):
    profile(write(op()))
    assert cli("forget", "latest").code == 0
    assert profile("profile.log", "--format", "json").rows[0]["tot_usec"] == 10
    assert len(sql("FROM runs")) == 1
