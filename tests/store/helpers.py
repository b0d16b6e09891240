"""Synthetic runs with rows in every table, and ways to look at what a warehouse holds."""

import json
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from warehouse.store.database import Database
from warehouse.store.landing import Landing
from warehouse.store.tables import RUN_TABLES

WHOLE = dict.fromkeys(RUN_TABLES, 2) | {"runs": 1}


def stage(landing, run_id, value=1.0, **fields):
    now = datetime.now(UTC)
    run = {"input_id": run_id, "status": "ok", "started_at": now, "landed_at": now, "result_count": 2} | fields
    special = {
        "runs": [run],
        "results": [{"seq": seq, "value": value, "is_primary": True} for seq in range(2)],
        "sources": [{"piece": piece, "bytes": f"bytes of {run_id}".encode()} for piece in range(2)],
    }
    for table in RUN_TABLES:
        landing.add(table, [row | {"run_id": run_id} for row in special.get(table, [{}, {}])])


def land(home, run_id, **fields):
    with Landing(home, run_id) as landing:
        stage(landing, run_id, **fields)
        return landing.commit()


def land_all(home, run_ids):
    with Database(home) as database:
        for run_id in run_ids:
            land(database, run_id)


def contents(home):
    """For each run, its number of rows in each table."""
    found = {}
    with Database(home) as database:
        for table in RUN_TABLES:
            for run_id, rows in Counter(database.query(f"SELECT run_id FROM stored_{table}").column("run_id")).items():
                found.setdefault(run_id, {})[table] = rows
    return found


def whole(*run_ids):
    return dict.fromkeys(run_ids, WHOLE)


def data_files(home, table="*"):
    return sorted((Path(home) / "warehouse").glob(f"tbl={table}/*.parquet"))


def log_entries(home):
    return sorted((Path(home) / "warehouse" / "_delta_log").glob("*.json"))


def result_file(path, milliseconds=2.0):
    """PyTorch results JSON with one benchmark."""
    benchmarks = [{"name": "matmul", "n_points": 64, "mean_time_ms": milliseconds}]
    Path(path).write_text(json.dumps({"device": "cpu", "version": "2.0", "benchmarks": benchmarks}))
    return path


def benchhouse(*arguments, **options):
    """The command as a process of its own."""
    command = [sys.executable, "-m", "benchhouse", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
