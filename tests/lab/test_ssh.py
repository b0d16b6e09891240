"""The ssh target, against a real sshd on loopback."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import psutil
import pytest

from flows.system import locks
from tests.lab.listings import Chip, npu_smi, printing
from tests.lab.support import commit, is_gone, pid_in, prints, script, wait_for, write_suite

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
pytestmark = [pytest.mark.usefixtures("api"), pytest.mark.skipif(not SSHD, reason="needs sshd (openssh-server)")]


@pytest.fixture
def remote(tmp_path_factory, monkeypatch):
    """The folder that logins to the host `lab` start in. Its bin/ is on their PATH."""
    folder = tmp_path_factory.mktemp("remote")
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    login = (
        f'cd {folder}; PATH={folder}/bin:$PATH BENCHHOUSE_LOCK_DIR={folder}/locks exec sh -c "$SSH_ORIGINAL_COMMAND"'
    )
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\nPidFile none\n"
        f"StrictModes no\nPasswordAuthentication no\nSetEnv HOME={folder}\nForceCommand {login}\n"
    )
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "ssh_config").write_text(
        f"HostName 127.0.0.1\nPort {port}\nIdentityFile {folder}/user\nUserKnownHostsFile {folder}/known\n"
        "KexAlgorithms curve25519-sha256\n"
    )
    monkeypatch.setenv("BENCHHOUSE_SSH", f"ssh -F {folder}/ssh_config")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    with subprocess.Popen([SSHD, "-D", "-E", folder / "sshd.log", "-f", folder / "sshd_config"]) as server:
        wait_for(lambda: (folder / "sshd.log").exists() and "listening" in (folder / "sshd.log").read_text(), 20)
        yield folder
        server.terminate()


def test_files_go_out_results_come_back_and_exit_codes_are_kept(cli, sql, remote):
    script("my tools/bench", f'({prints("$LEVEL", "$1")}) > "../out/new one.csv"; echo "in $PWD with $LIBS"')
    Path("out").mkdir()
    Path("out/pushed.csv").write_text("benchmark,value,unit\nstale,1,ms\n")
    os.utime("out/pushed.csv", (4e9, 4e9))
    write_suite("""
        [backends.far]
        target = "ssh://lab"
        push = ["my tools", "out"]
        cwd = "my tools"
        run = "./bench {name}"
        matrix = { name = ["it's"] }
        env = { LEVEL = 3 }
        prepend = { LIBS = "$lib" }
        collect = ["out/*.csv"]
        [backends.failing]
        target = "ssh://lab"
        run = "printf unfinished; exit 255"
        [backends.timed]
        target = "ssh://lab"
        run = "sleep 0.05"
        format = "wall-time"
        samples = 2
    """)
    done = cli("run", "--format", "json")

    outcomes = [(run["host"], run["status"], run["exit_code"]) for run in done.rows]
    assert outcomes == [("lab", "ok", 0), ("lab", "failed", 255), ("lab", "ok", 0)]
    far, timed = sql("SELECT benchmark, value FROM results WHERE is_primary ORDER BY started_at")
    assert far == {"benchmark": "it's", "value": 0.003}
    assert timed["value"] > 0.05
    assert cli("log", "backend=far").out == f"in {remote}/.cache/benchhouse/kernels/far/my tools with $lib\n"
    assert cli("log", "backend=failing").out == "unfinished"
    assert not Path("out/new one.csv").exists()


@pytest.mark.parametrize("pushed", [".", "out", "out/r.csv"])
def test_a_pushed_file_that_was_only_appended_to_is_refused(cli, sql, remote, pushed):
    Path("out").mkdir()
    Path("out/r.csv").write_text("benchmark,value,unit\nb,1,ms\n")
    far = f'target = "ssh://lab"\npush = ["{pushed}"]\nrun = "echo b,9,ms >> out/r.csv"\ncollect = ["out/*.csv"]'
    write_suite(f"[backends.far]\n{far}")
    done = cli("run")
    assert (done.code, "still holds an earlier run's results" in done.err) == (1, True)
    assert sql("FROM results") == []


def test_devices_and_locks_are_the_targets(cli, remote, monkeypatch):
    script(remote / "bin/npu-smi", printing(npu_smi("910B", [Chip(0, pid=3), Chip(1)])))
    write_suite(f'[backends.far]\ntarget = "ssh://lab"\ndevice = "ascend"\nrun = "{prints("{device}")}"\nwait = 0')
    assert cli("run", "--format", "json").rows[0]["device_id"] == "1"

    with monkeypatch.context() as on_the_target:
        on_the_target.setenv("BENCHHOUSE_LOCK_DIR", str(remote / "locks"))
        lock = locks.try_lock("machine", "building something there", shared=True)
    with lock:
        assert "gave up on the machine lab after 0 s: in use for building something there" in cli("run").err


def hanging_suite(remote, more=""):
    command = f"trap '' TERM HUP; sleep 600 & echo $! > {remote}/pid; wait"
    write_suite(f'[backends.far]\ntarget = "ssh://lab"\nrun = "{command}"\n{more}')


def test_a_timeout_ends_the_remote_process(cli, remote):
    hanging_suite(remote, 'timeout = "4s"')
    assert cli("run", "--format", "json").rows[0]["status"] == "timeout"
    wait_for(lambda: is_gone(pid_in(remote / "pid")), 20)


@pytest.mark.parametrize("mishap", ["cancelled", "killed", "dropped"])
def test_however_the_flow_ends_the_remote_process_and_lock_do_too(sql, start, remote, monkeypatch, mishap):
    hanging_suite(remote)
    flow = start("run")
    benchmark = pid_in(remote / "pid")
    if mishap == "cancelled":
        flow.ctrl_c()
    elif mishap == "killed":
        flow.process.kill()
    else:
        next(parent for parent in psutil.Process(benchmark).parents() if parent.name().startswith("sshd")).kill()
    flow.exit_code()

    wait_for(lambda: is_gone(benchmark), 20)
    monkeypatch.setenv("BENCHHOUSE_LOCK_DIR", str(remote / "locks"))
    wait_for(lambda: locks.try_lock("machine", "checking"), 20).close()
    landed = [(run["status"], run["error"].split(":")[0]) for run in sql("FROM runs")]
    expected = {"cancelled": [("cancelled", "cancelled")], "dropped": [("failed", "lost the connection to lab")]}
    assert landed == expected.get(mishap, [])


def test_a_host_that_refuses_fails_the_run_with_what_ssh_said(cli, remote):
    (remote / "user.pub").write_text("")
    write_suite('[backends.far]\ntarget = "ssh://lab"\nrun = "true"')
    done = cli("run")
    assert (done.code, "Permission denied" in done.err) == (1, True)


def test_a_secret_reaches_the_command_and_is_on_no_command_line(cli, remote):
    write_suite("""
        [backends.far]
        target = "ssh://lab"
        env = { MY_TOKEN = "made'Up" }
        run = 'echo "${#MY_TOKEN} letters"; cat /proc/[0-9]*/cmdline 2>&- | grep -ac "made.\\{1,30\\}U[p]"; exit 1'
    """)
    cli("run")
    assert cli("log", "latest").out.split() == ["7", "letters", "0"]


def test_an_investigation_measures_on_the_target(cli, sql, remote):
    far = f'target = "ssh://lab"\npush = ["level"]\nrun = "{prints("$(cat level)")}"'
    write_suite(f"[backends.far]\n{far}")
    shas = [commit({"level": level}) for level in ("10", "10", "13")]
    assert (cli("backfill", "main~2..main").code, cli("investigate").code) == (0, 1)
    assert sql("SELECT host, commit_sha FROM findings") == [{"host": "lab", "commit_sha": shas[2]}]
