"""Writes a small warehouse of format version 1, and its answers: python -m tests.promises.version_1

Once a release has that format, running this again would break the promise that the files test.
"""

import contextlib
import json
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import benchhouse
from warehouse.reports.output import Format, render
from warehouse.store.database import Database
from warehouse.store.delta.entries import entry_path
from warehouse.store.landing import Landing
from warehouse.store.tables import FORMAT_VERSION
from warehouse.store.upkeep.cleanup import clean_up
from warehouse.store.upkeep.compaction import compact
from warehouse.store.upkeep.removal import forget

INPUTS = Path(__file__).with_name("inputs")
HOME = Path(__file__).with_name("version-1")
ANSWERS = Path(__file__).with_name("version-1.json")

# Only what was measured, and plain arithmetic on it. The statistics behind a verdict may improve.
QUERIES = (
    "FROM runs ORDER BY run_id",
    "SELECT run_id, series_id, format, benchmark, params, occurrence, metric, unit, value, estimator, low, high, "
    "stddev, n, samples, higher_is_better, is_primary, tags FROM results ORDER BY run_id, series_id",
    "SELECT series_id, position, run_id, commit_sha, started_at, value FROM history ORDER BY series_id, position",
    "FROM diagnostics ORDER BY ALL",
    "FROM acceptances ORDER BY ALL",
    "FROM ops ORDER BY run_id, seq",
    "FROM spans ORDER BY ALL",
    "FROM op_rollup ORDER BY run_id, op, dims",
    "FROM op_delta('profile-a', 'profile-b') ORDER BY op, dims",
    "SELECT benchmark, params, value_a, value_b, delta_pct FROM ab_delta('commit=v1', 'commit=v2') ORDER BY ALL",
    "SELECT benchmark, size, baseline_s, contender_s, speedup FROM rust_vs_pytorch ORDER BY ALL",
    "SELECT run_id, role, source, piece, md5(bytes) AS md5 FROM stored_sources ORDER BY ALL",
)


def answer(database, query):
    return json.loads(render(database.query(query), Format.JSON))


def land_inputs(home):
    """Leaves merged and single files, a checkpoint with entries after it, and a forgotten run."""
    at = datetime(2026, 1, 1, tzinfo=UTC)
    (steps, *_) = benchhouse.ingest("history.csv", home=home, suite="history")
    benchhouse.ingest("profile-a.log", home=home, label="profile-a", at=at)
    (mistake,) = benchhouse.ingest("pytorch.json", home=home, label="mistake", at=at)
    with Database(home) as database:
        compact(database.snapshot)
        forget(database, [mistake.run_id])
        database.snapshot.refresh()
        clean_up(database.snapshot, grace=timedelta(0))
        ((series_id,),) = database.query("SELECT min(series_id) FROM results WHERE run_id = $1", steps.run_id).values
        with Landing(database) as landing:
            step = {"series_id": series_id, "run_id": steps.run_id, "is_rise": True}
            landing.add("acceptances", [step | {"is_accepted": True, "decided_at": at, "note": "intended"}])
            landing.commit()
    benchhouse.ingest("profile-b.log", home=home, label="profile-b", at=at)
    for name in ("pytorch.json", "criterion.txt"):
        benchhouse.ingest(name, home=home, host="lab", tags={"note": "synthetic"}, at=at)


def main():
    assert FORMAT_VERSION == 1
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(shutil.copytree(INPUTS, Path(scratch) / "inputs")):
        land_inputs("home")
        shutil.rmtree(HOME, ignore_errors=True)
        shutil.copytree("home/warehouse", HOME / "warehouse")
        # deltalake notes where it created the log, and never reads that.
        first = HOME / "warehouse" / entry_path(0)
        first.write_text(first.read_text().replace(str(Path.cwd()), ""))
        with Database(HOME) as database:
            answers = {query: answer(database, query) for query in QUERIES}
    assert all(answers.values()), [query for query, rows in answers.items() if not rows]
    lines = (
        f"{json.dumps(query)}: [\n  " + ",\n  ".join(map(json.dumps, rows)) + "\n]" for query, rows in answers.items()
    )
    ANSWERS.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
