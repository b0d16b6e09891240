"""Runs the cookbook in docs/sql.md on a synthetic history whose answers are worked out by hand."""

import contextlib
import json
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

import benchhouse
from tests.profiles import logs
from warehouse.store.landing import Landing

PAGE = (Path(__file__).parents[2] / "docs" / "sql.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"^### ([^\n]+)\n.*?```sql\n(.*?)```", PAGE, re.MULTILINE | re.DOTALL))

HISTORY = """\
benchmark,threads,host,commit,time,value,unit
matmul,1,lab-1,v1,2026-01-01,10,s
matmul,1,lab-1,v2,2026-01-02,8,s
matmul,1,lab-1,v3,2026-01-03,11,s
matmul,1,lab-1,v3,2026-01-03,12,s
matmul,1,lab-1,v3,2026-01-03,112,s
matmul,4,lab-1,v1,2026-01-01,4,s
matmul,4,lab-1,v2,2026-01-02,4,s
matmul,4,lab-1,v3,2026-01-03,4,s
matmul,1,lab-2,v3,2026-01-03,20,s
matmul,1,lab-2,v3,2026-01-03,lots,s
"""

# For each question, some columns of the first rows of its answer.
ANSWERS = {
    "What is the newest value of each benchmark?": {"value": [0.002, 0.004, 12, 20, 4]},
    "How has one benchmark moved from commit to commit?": {"step_pct": [None, -20, 50]},
    "How far is each benchmark from its best, and where was that?": {"best_commit": ["v2"], "above_best_pct": [50]},
    "What changed between two commits?": {"delta_pct": [20, 0]},
    "Which benchmarks are the noisiest?": {"usual_move_pct": [35, 0]},
    "How well does it scale with threads?": {"speedup": [3], "efficiency": [0.75]},
    "How do the machines compare at one commit?": {"lab-1": [12, 4], "lab-2": [20, None]},
    "How long are the slowest samples of a run?": {"p99": [110], "typical": [12]},
    "Where is Rust behind PyTorch?": {"times_slower": [2]},
    "Where does a profile's time go?": {"op": ["MUL_MAT", "ADD"], "calls": [1, 2], "share_pct": [75, 25]},
    "Which ops made it slower?": {"op": ["MUL_MAT"], "delta_usec": [10], "per_call_pct": [50]},
    "Which backends fail, and why?": {"backend": ["npu"], "failures": [1], "last_error": ["no device"]},
    "Which inputs had lines that were not understood?": {"source": ["history.csv"], "first_line": [11]},
}


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("cookbook")):
        Path("history.csv").write_text(HISTORY)
        Path("rust.txt").write_text("forward_pass/64  time:   [3.9 ms 4.0 ms 4.1 ms]\n")
        torch = {"name": "forward_pass", "n_points": 64, "mean_time_ms": 2}
        Path("torch.json").write_text(json.dumps({"device": "cpu", "benchmarks": [torch]}))
        for name, host in (("history.csv", None), ("rust.txt", "a"), ("torch.json", "a")):
            benchhouse.ingest(name, home="home", host=host)
        for label, usec in (("before", 20), ("after", 30)):
            log = logs.write(logs.op("MUL_MAT", usec), logs.op("ADD", 4), logs.op("ADD", 6), logs.CLOSING)
            benchhouse.ingest(log, home="home", label=label)
        with Landing("home", "broken") as landing:
            landing.add(
                "runs",
                [
                    {
                        "run_id": "b",
                        "backend": "npu",
                        "status": "failed",
                        "error": "no device",
                        "started_at": datetime.now(UTC),
                    }
                ],
            )
            landing.commit()
        return Path("home").absolute()


@pytest.mark.parametrize("question", RECIPES | ANSWERS)
def test_recipe(history, cli, question):
    outcome = cli("sql", RECIPES[question], "--home", history, "--format", "json")
    assert outcome.code == 0, outcome.err
    for column, wanted in ANSWERS[question].items():
        assert [row[column] for row in outcome.rows[: len(wanted)]] == pytest.approx(wanted)
