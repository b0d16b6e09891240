"""`benchhouse demo`, with no server running."""

import os
import re
import shlex
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from benchhouse.demo.tour import STOPS
from warehouse.store.database import Database


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a test move the user's cache folder")
def test_the_demo_starts_its_own_server_uses_its_own_home_and_finds_the_guilty_commit(start, home, tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    demo = start("demo", env=environment | {"XDG_CACHE_HOME": str(tmp_path)})
    demo.says("benchhouse backfill")
    started = psutil.Process(demo.process.pid).children(recursive=True)
    assert demo.process.wait(240) == 0, demo.output

    assert re.search(r'(?s)Confirmed: demo, \w+ "Skip values that are not finite".*dot', demo.output), demo.output
    assert len(demo.output.partition("What to try next")[2].splitlines()) <= 15
    assert Path(re.search(r"dashboard: file://(\S+)$", demo.output)[1]).is_file()
    assert not home.exists()
    assert not any(process.is_running() for process in started)
    own = tmp_path / "benchhouse/demo"
    with Database(own) as database:
        measured = database.query("FROM runs WHERE suite = 'demo'")
        made_up = database.query("FROM runs WHERE suite NOT IN ('demo', 'rust-vs-pytorch')")
        spiked = database.query("SELECT DISTINCT status FROM findings WHERE benchmark = 'softmax'").column("status")
    # If the machine has slowed down meanwhile, the spike rightly waits for further nights.
    assert spiked and set(spiked) <= {"dismissed", "undecided", "environment"}, demo.output
    assert set(measured.column("status")) == {"ok"}
    assert made_up and all("synthetic" in suite for suite in made_up.column("suite"))
    for command, _ in STOPS:
        shown = start(*shlex.split(command), "--home", own, cwd=own / "demo-repository")
        assert (shown.exit_code(), len(shown.output.splitlines()) > 2) == (0, True), shown.output
    # The server stopped right after the flows, and still has all of their tasks for the UI.
    with closing(sqlite3.connect(own / "prefect/prefect.db")) as prefect:
        assert prefect.execute("SELECT DISTINCT state_type FROM task_run").fetchall() == [("COMPLETED",)]
