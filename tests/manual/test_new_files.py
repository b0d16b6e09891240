"""A format, a question, a kind of device and a command are each one new file, in a copy of the source."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NEW_FILES = {
    "warehouse/readers/formats/laps.py": """
from warehouse.readers.records import Case, Metric, Reader

def read(source):
    for number, line in source.lines(near=["LAP "]):
        _, name, milliseconds = line.split()
        yield Case(name, [Metric(value=int(milliseconds) / 1000)], line=number)

READER = Reader("laps", detect=lambda source: True, read=read, cues=["LAP "])
""",
    "sql/marts/history/slowest.sql": """\
-- One row: the slowest result.
CREATE VIEW slowest AS SELECT benchmark, value FROM results ORDER BY value DESC LIMIT 1;
""",
    "flows/devices/kinds/abacus.py": """
from flows.devices.device import Device

def discover(probe):
    return [Device("abacus", "7", probe.output_of("echo Soroban").strip(), identity="only", program_id="7")]
""",
    "benchhouse/cli/commands/wave.py": '''
def command():
    """Wave.

    Example: benchhouse wave
    """
    print("hello")
''',
}


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for folder in ("benchhouse", "flows", "warehouse", "sql"):
        shutil.copytree(ROOT / folder, source / folder)
    for name, text in NEW_FILES.items():
        (source / name).write_text(text)

    def run(*arguments):
        command, env = [sys.executable, "-m", "benchhouse", *arguments], os.environ | {"PYTHONPATH": str(source)}
        done = subprocess.run(command, capture_output=True, text=True, env=env)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if "json" in arguments else done.stdout

    return run


def test_a_new_format_lands_and_a_new_view_answers(extended):
    Path("race.log").write_text("LAP first 900\nLAP second 1200\n")
    assert extended("ingest", "race.log", "--format", "json")[0]["format"] == "laps"
    assert extended("sql", "FROM slowest", "--format", "json") == [{"benchmark": "second", "value": 1.2}]
    assert "the slowest result" in extended("sql", "--views")


def test_a_new_kind_of_device_is_listed_and_offered(extended):
    assert {"kind": "abacus", "id": "7", "name": "Soroban", "state": "idle", "reason": ""} in extended(
        "devices", "--format", "json"
    )
    extended("init")
    assert "abacus" in Path("benchhouse.toml").read_text()


@pytest.mark.slow
def test_a_flow_leases_the_new_device_and_reads_the_new_format(extended, sql):
    Path("benchhouse.toml").write_text('name = "s"\n[backends.b]\nrun = "echo LAP on-{device} 5"\ndevice = "abacus"\n')
    extended("run")
    assert sql("SELECT device, device_id, benchmark FROM results") == [
        {"device": "abacus", "device_id": "7", "benchmark": "on-7"}
    ]


def test_a_new_command_runs(extended):
    assert extended("wave") == "hello\n"
