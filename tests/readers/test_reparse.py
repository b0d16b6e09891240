"""Plug-ins, and reading kept sources again with a mended reader."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.readers.inputs import FIXTURES, fixture
from warehouse.errors import InputError
from warehouse.loading import sources
from warehouse.loading.assembly import RunAssembly
from warehouse.loading.run import Run
from warehouse.readers.input.source import Source
from warehouse.readers.records import Case, Diagnostic, Facts, Metric, Reader
from warehouse.readers.registry import readers
from warehouse.store.landing import Landing

HISTORY = "benchmark,value,unit,label\n" + "".join(f"a,{n},s,run-{n}\n" for n in (1, 2, 3))

PLUG_IN = """
from warehouse.readers.records import Case, Metric, Reader

def read(source):
    for number, line in source.lines():
        if line.startswith("LAP "):
            _, name, milliseconds = line.split()
            yield Case(name, [Metric(value=float(milliseconds) / 1000)], line=number)

READER = Reader("laps", lambda source: True, read, cues=["LAP "])
"""


@pytest.fixture
def install(monkeypatch):
    def add(read, name="laps", detect=lambda source: source.mentions("LAP")):
        monkeypatch.setitem(readers(), name, Reader(name, detect, read))

    return add


def everything(sql):
    return [sql(f"FROM stored_{table} ORDER BY ALL") for table in ("runs", "results", "diagnostics", "sources")]


def test_an_installed_package_adds_a_format_and_a_broken_one_harms_no_other():
    if not shutil.which("uv"):
        pytest.skip("needs uv")
    files = {
        "laps.py": PLUG_IN,
        "laps-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: laps\nVersion: 1\n",
        "laps-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "laps-1.dist-info/entry_points.txt": "[benchhouse.readers]\nbroken = absent:READER\nlaps = laps:READER\n",
        "laps-1.dist-info/RECORD": "",
    }
    with zipfile.ZipFile("laps-1-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    install = ["uv", "pip", "install", "--offline", "--no-cache", "--python", sys.executable, "--target", "site"]
    subprocess.run([*install, wheel.filename], check=True, capture_output=True)
    Path("log").write_text("LAP warm 1500\n" + fixture("criterion.txt"))
    done = subprocess.run(
        [sys.executable, "-m", "benchhouse", "ingest", "log", "--format", "json"],
        env=os.environ | {"PYTHONPATH": "site"},
        capture_output=True,
        text=True,
    )
    assert [(run["format"], run["results"]) for run in json.loads(done.stdout)] == [("criterion,laps", 5)]
    assert "plug-in broken is left out" in done.stderr and "Traceback" not in done.stderr


def test_readers_that_crash_cost_only_their_own_results(cli, sql, install, caplog):
    install(lambda source: [], "deaf", detect=lambda source: 1 / 0)
    install(lambda source: [Case("a", [Metric(value="fast")])])
    Path("log").write_text("LAP\n" + fixture("criterion.txt"))
    (run,) = cli("ingest", "log", "--format", "json").rows
    assert (run["results"], run["skipped"]) == (4, 1)
    assert "the laps reader failed" in sql("FROM diagnostics")[0]["message"]
    assert "the deaf reader is left out" in caplog.text


def test_with_the_same_readers_nothing_changes(cli, sql):
    Path("history").write_text(HISTORY)
    paths = [FIXTURES / name for name in ("criterion", "go.txt", "google-benchmark.json", "llama-bench.md")]
    cli("ingest", *paths, "history", "--tag", "k=v", "--commit", "v1")
    before = everything(sql)
    outcome = cli("reparse", "--format", "json")
    assert (outcome.code, len(outcome.rows)) == (0, 6)
    assert "no kept source and stay as they are: 1" in outcome.err
    assert everything(sql) == before


def test_a_mended_reader_mends_the_run_but_not_what_the_user_said(cli, sql, install):
    Path("log").write_text("LAP")
    wrong = Facts(host="wrong", device="wrong", tags={"old": 1})
    install(lambda source: [wrong, Case("a", [Metric(value=1000)]), Diagnostic("b is not understood", 1)])
    (first,) = cli("ingest", "log", "--host", "lab", "--tag", "mine=1", "--format", "json").rows
    Path("log").unlink()
    right = Facts(host="other", device="cuda", tags={"new": 1})
    install(lambda source: [right, Case("a", [Metric(value=1)]), Case("b", [Metric(value=2)])])
    (again,) = cli("reparse", first["run_id"], "--format", "json").rows
    assert (again["run_id"], again["results_before"], again["results"]) == (first["run_id"], 1, 2)
    assert sql("SELECT run_id, host, device, tags, list(value ORDER BY seq) AS v FROM results GROUP BY ALL") == [
        {"run_id": first["run_id"], "host": "lab", "device": "cuda", "tags": {"mine": "1", "new": "1"}, "v": [1, 2]}
    ]
    assert not sql("FROM diagnostics")


def test_a_named_format_survives(cli):
    Path("log").write_text(fixture("criterion.txt") + fixture("go.txt"))
    cli("ingest", "log", "--as", "go")
    for _ in range(2):
        assert [(run["format"], run["results"]) for run in cli("reparse", "--format", "json").rows] == [("go", 3)]


def test_runs_of_a_table_keep_their_ids_and_a_forgotten_one_stays_gone(cli, sql, monkeypatch):
    Path("history").write_text(HISTORY)
    cli("ingest", "history")
    assert cli("forget", "run-2").code == 0
    query = "SELECT run_id, label, value FROM results ORDER BY label"
    before, table = sql(query), readers()["table"]
    earlier = Case("a", [Metric(value=0)], run=Facts(label="run-0"))
    monkeypatch.setitem(readers(), "table", replace(table, read=lambda source: [earlier, *table.read(source)]))
    for _ in range(2):
        assert cli("reparse").code == 0
        assert (sql(query)[0]["label"], sql(query)[1:]) == ("run-0", before)


def test_a_reader_that_now_fails_or_is_gone_changes_nothing(cli, sql, install):
    def refuse(source):
        raise InputError("no longer", remedy="Downgrade.")

    Path("log").write_text("LAP\n" + fixture("criterion.txt"))
    install(lambda source: [Case("a", [Metric(value=1)])])
    cli("ingest", "log")
    before = everything(sql)
    install(refuse)
    assert cli("reparse").code == 2
    del readers()["laps"]
    assert "no such reader is installed" in cli("reparse").err
    install(refuse)
    assert everything(sql) == before


def test_a_flow_run_that_failed_only_for_want_of_a_reader_becomes_ok(cli, sql, home, install):
    Path("run.log").write_text("LAP")
    Path("build.log").write_text(fixture("criterion.txt"))
    started = datetime(2026, 1, 2, tzinfo=UTC)
    run = Run("r1", "i1", "cli", started_at=started, backend="b", status="failed", error="run.log: no results")
    with Landing(home, "r1") as landing:
        assembly = RunAssembly(landing, "r1")
        assembly.add_diagnostic("benchhouse.toml", Diagnostic("a pattern matched nothing"))
        assembly.finish(replace(run, matrix={"threads": "4"}))
        for name, role in (("run.log", "output"), ("build.log", "log")):
            sources.keep(landing, "r1", role, name, {"": Source(Path(name))})
        landing.commit()
    cli("reparse")
    assert sql("SELECT status FROM runs") == [{"status": "failed"}]
    install(lambda source: [Case("a", [Metric(value=1)])])
    cli("reparse")
    assert sql("SELECT status, started_at, benchmark, params FROM results") == [
        {"status": "ok", "started_at": started, "benchmark": "a", "params": {"threads": "4"}}
    ]
    assert sql("SELECT source FROM diagnostics") == [{"source": "benchhouse.toml"}]


def test_naming_a_run_without_a_source_is_an_error(cli):
    cli("ingest", FIXTURES / "llama-bench.md", "--label", "paste")
    outcome = cli("reparse", "paste")
    assert outcome.code == 2 and "no source is kept" in outcome.err
    assert cli("reparse", "absent").code == 2
