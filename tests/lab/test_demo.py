"""`benchhouse demo`, with no server running."""

import os
import re
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from warehouse.store.database import Database


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a test move the user's cache folder")
def test_the_demo_starts_its_own_server_uses_its_own_home_and_shows_every_report(start, home, tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    demo = start("demo", env=environment | {"XDG_CACHE_HOME": str(tmp_path)})
    demo.says("▶ loop")
    started = psutil.Process(demo.process.pid).children(recursive=True)
    assert demo.process.wait(240) == 0, demo.output

    for shown in ("builtin against loop", "MUL_MAT", "SOFT_MAX", "Rust against PyTorch", "What to try next"):
        assert shown in demo.output
    assert Path(re.search(r"dashboard: file://(\S+)$", demo.output)[1]).is_file()
    assert not home.exists()
    assert not any(process.is_running() for process in started)
    own = tmp_path / "benchhouse/demo"
    with Database(own) as database:
        measured = database.query("FROM runs WHERE suite = 'demo'")
        made_up = database.query("FROM runs WHERE suite NOT IN ('demo', 'rust-vs-pytorch')")
    assert measured.column("status") == ["ok", "ok"]
    assert made_up and all("synthetic" in suite for suite in made_up.column("suite"))
    # The server stopped right after the flow, and still has all of its tasks for the UI.
    with closing(sqlite3.connect(own / "prefect/prefect.db")) as prefect:
        assert prefect.execute("SELECT state_type, count(*) FROM task_run GROUP BY 1").fetchall() == [("COMPLETED", 13)]
