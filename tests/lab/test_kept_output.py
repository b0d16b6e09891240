"""What a flow prints is not lost to a kill or a full disk, and holds no secret."""

import os
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from flows.system.console import CommandLog
from tests.lab.support import prints, wait_for, write_suite
from tests.store.helpers import benchhouse

CAN_MOUNT = subprocess.run("unshare -rm mount -t tmpfs tmpfs /tmp", shell=True, capture_output=True).returncode == 0


def test_an_unfinished_line_is_in_the_log_until_it_ends():
    with CommandLog(path := Path("log")) as log:
        log.write(b"one\n"), log.write_unfinished(b"a long beginning")
        assert path.read_bytes() == b"one\na long beginning"
        log.write(b"two\n")
        assert path.read_bytes() == b"one\ntwo\n"


def test_what_a_full_disk_refuses_is_held_back():
    with CommandLog(Path("/dev/full")) as log:
        log.write(b"one\n"), log.write(b"two\n")
    assert log.unwritten == b"one\ntwo\n"


@pytest.mark.slow
@pytest.mark.parametrize("key", ["build", "run"])
def test_the_log_of_a_killed_flow_holds_what_was_printed(api, start, home, cli, key):
    commands = {"build": "true", "run": "true"} | {key: "seq 40; printf unfinished; sleep 300"}
    write_suite('[backends.x]\nbuild = "{build}"\nrun = "{run}"'.format(**commands))
    flow = start("run")
    wait_for(lambda: any(log.read_text().endswith("unfinished") for log in home.glob("pending/*/*.log")))
    os.killpg(flow.process.pid, signal.SIGKILL)
    assert cli("land", *home.glob("pending/*")).code == 0
    assert cli("log", "latest").out.split() == [*map(str, range(1, 41)), "unfinished"]


@pytest.mark.slow
@pytest.mark.skipif(not CAN_MOUNT, reason="needs unshare, to mount a small disk")
def test_output_survives_a_disk_that_fills_during_the_run(api):
    fills = (
        "cat /dev/zero > small/fill; seq 5000; (" + prints(7) + "; seq 150000 | sed s/^/other,/\\\\;s/$/,ms/) > out.csv"
    )
    write_suite(f'[backends.x]\nrun = "{fills}"\ncollect = ["out.csv"]')
    Path("small").mkdir()
    steps = f"""
        mount -t tmpfs -o size=6m tmpfs small; export BENCHHOUSE_HOME=$PWD/small/home
        benchhouse() {{ {sys.executable} -m benchhouse "$@"; }}
        benchhouse run > said 2>&1; rm small/fill
        eval "$(sed -n 's/.*To land it: //p' said | head -n 1)"
        benchhouse log latest | tail -n 1
        benchhouse sql "SELECT status, value FROM results WHERE benchmark = 'b'" --format csv
    """
    done = subprocess.run(["unshare", "-rm", "bash", "-c", steps], capture_output=True, text=True)
    assert done.stdout.split() == ["5000", "status,value", "ok,0.007"], Path("said").read_text()[-2000:]


@pytest.mark.slow
def test_secrets_are_masked_and_forget_empties_prefects_records(home, cli, monkeypatch):
    monkeypatch.setenv("MY_API_TOKEN", "madeUpToken")
    # Nothing listens there, so a request that went through a proxy would be lost.
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:9")
    monkeypatch.setenv("all_proxy", "socks5://127.0.0.1:9")
    write_suite(f"""
        webhook = "http://127.0.0.1:9/madeUpHook"
        [backends.x]
        env = {{ DB_PASSWORD = "madeUpWord" }}
        build = "echo $MY_API_TOKEN $DB_PASSWORD; grep webhook benchhouse.toml"
        run = "echo REMARK | tr A-Z a-z | rev; {prints()}"
    """)
    done = benchhouse("run")
    assert (done.returncode, "madeUp" in done.stdout + done.stderr) == (0, False), done.stderr
    assert '*** ***\nwebhook = "***"' in cli("log", "latest").out
    with sqlite3.connect(home / "prefect/prefect.db") as records:
        assert records.execute("SELECT count(*) FROM task_run").fetchone() == (7,)
    records.close()

    def files_with(text):
        return [path.name for path in home.rglob("*") if path.is_file() and text in path.read_bytes()]

    assert (files_with(b"madeUp"), bool(files_with(b"kramer"))) == ([], True)
    assert cli("forget", "latest").code == cli("compact").code == 0
    assert files_with(b"kramer") == []


@pytest.mark.slow
def test_forget_takes_the_flow_run_off_the_users_own_server(api, cli):
    # Prefect sends its log in batches. The pause puts the results into a later one than the first lines.
    write_suite(f'[backends.x]\nrun = "sleep 2.2; {prints()}"')
    (run,) = cli("run", "--format", "json").rows
    logs = api.of_flow_run("logs", run["flow_run_id"])
    assert any("Finished" in log["message"] and not log["task_run_id"] for log in logs)
    wait_for(lambda: api.of_flow_run("logs", run["flow_run_id"]) and api.tasks(run["flow_run_id"]))
    assert cli("forget", "latest").code == 0
    wait_for(lambda: not api.of_flow_run("logs", run["flow_run_id"]))
    assert api.artifacts(run["flow_run_id"]) == {}
