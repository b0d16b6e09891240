"""Which device a run gets, and that flows keep out of each other's way."""

import itertools
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from flows.system import locks
from tests.lab.listings import Chip, gpu, npu_smi, nvidia_smi, printing
from tests.lab.support import EXAMPLES, PYTHON, commit, is_gone, pid_in, prints, wait_for, write_suite

pytestmark = pytest.mark.usefixtures("api")

HALF_USED = [Chip(0, 0, pid=5), Chip(0, 1), Chip(96, 0, health="Alarm"), Chip(96, 1), Chip(97, 0), Chip(97, 1)]


def suite_on(device, told="{device}", more="", folder=None):
    seen = f"echo {told}/$ASCEND_RT_VISIBLE_DEVICES$CUDA_VISIBLE_DEVICES > seen"
    write_suite(f'[backends.op]\ndevice = "{device}"\nrun = "{seen}; {prints()}"\n{more}', folder)


@pytest.mark.parametrize(
    ("visible", "told", "flags", "device_id", "seen"),
    [
        (None, "{device}", [], "3", "3/"),
        ("0,5", "{device}", [], "5", "1/0,5"),
        ("1", "{device}", [], "1", "0/1"),
        (None, "untold", [], "3", "untold/3"),
        (None, "{device}", ["--device", "0"], "0", "0/"),
        (None, "{device}", ["--device", "ascend:2"], "2", "2/"),
    ],
)
def test_the_program_gets_the_id_that_it_will_see(cli, tool, monkeypatch, visible, told, flags, device_id, seen):
    tool("npu-smi", printing(npu_smi("310P", HALF_USED)))
    if visible:
        monkeypatch.setenv("ASCEND_RT_VISIBLE_DEVICES", visible)
    suite_on("ascend", told)
    done = cli("run", "--format", "json", *flags)

    (run,) = done.rows
    assert (run["device"], run["device_id"], Path("seen").read_text()) == ("ascend", device_id, f"{seen}\n")
    temperature = str(40 + int(device_id))
    recorded = ("device_name", "driver", "device_temperature_before", "device_temperature_after", "device_load_after")
    assert [run["tags"][name] for name in recorded] == ["310P3", "24.0.1", temperature, temperature, "0"]
    assert ("using it since it was named" in done.err) == bool(flags)


def test_a_gpu_is_chosen_by_its_uuid(cli, tool):
    tool("nvidia-smi", nvidia_smi([gpu(0, used=9000), gpu(1)]))
    suite_on("cuda")
    (run,) = cli("run", "--format", "json").rows
    assert (run["device_id"], run["tags"]["device_identity"]) == ("1", "GPU-1abc")
    assert Path("seen").read_text() == "0/GPU-1abc\n"


def test_a_gate_on_another_model_of_gpu_has_no_baseline(cli, tool):
    suite_on("cuda")
    codes = []
    for busy in (1, 0, 1):
        gpus = [gpu(0, used=9000 * (busy == 0)).replace("Test GPU", "Old GPU"), gpu(1, used=9000 * busy)]
        tool("nvidia-smi", nvidia_smi(gpus))
        commit({".gitignore": "seen"})
        codes.append(cli("run", "--repeats", 2, "--fail-on-regression", 5).code)
    assert codes == [2, 2, 0]


def test_waiting_ends_with_who_is_using_what(cli, tool):
    tool("npu-smi", printing(npu_smi("910B", [Chip(0, pid=4242), Chip(1, health="Alarm")])))
    suite_on("ascend", more='wait = "0.2s"')
    done = cli("run", "--format", "json")
    assert done.code == 1
    assert "ascend:0 is busy (used by trainer (process 4242))" in done.rows[0]["error"]
    assert "ascend:1 is unhealthy (its health is Alarm)" in done.rows[0]["error"]
    assert "there is no ascend device 7" in cli("run", "--device", "7").err


def test_a_device_taken_during_the_wait_for_the_machine_is_given_up(cli, tool):
    free, taken = (printing(npu_smi("910B", [Chip(0, pid=pid), Chip(1)])) for pid in (None, 9))
    tool("npu-smi", f"if [ -e asked ]; then\n{taken}\nelse\ntouch asked\n{free}\nfi")
    suite_on("ascend")
    assert cli("run", "--format", "json").rows[0]["device_id"] == "1"


def test_flows_in_other_warehouses_neither_build_nor_measure_during_a_measurement(start, tmp_path):
    clock = f"{PYTHON} -c 'import time; a = time.time(); time.sleep(1); print(a, time.time())' >>"
    for name in "abc":
        text = f'[backends.x]\nbuild = "{clock} ../builds"\nrun = "{clock} ../runs; {prints()}"'
        write_suite(text, "shared" if name != "c" else "own")
    flows = [
        start("run", folder, "--repeats", 2, "--home", home)
        for folder, home in zip(("shared", "shared", "own"), "abc", strict=True)
    ]
    assert [flow.exit_code() for flow in flows] == [0, 0, 0]

    runs, builds = (
        [tuple(map(float, line.split())) for line in Path(name).read_text().splitlines()] for name in ("runs", "builds")
    )
    assert (len(runs), len(builds)) == (6, 3)
    for (start_a, end_a), (start_b, end_b) in [*itertools.combinations(runs, 2), *itertools.product(runs, builds)]:
        assert end_a < start_b or end_b < start_a


def test_killing_the_holder_ends_its_benchmark_and_frees_the_lease(cli, start, tool):
    tool("npu-smi", printing(npu_smi("910B", [Chip(0)])))
    write_suite('[backends.long]\ndevice = "ascend"\nrun = "echo $$ > pid; sleep 600"', "holder", "nightly")
    suite_on("ascend", more='wait = "0.3s"')
    holder = start("run", "holder", "--home", "other-home")
    benchmark = pid_in("holder/pid")

    assert f"in use for measuring nightly/long (process {holder.process.pid} " in cli("run").err
    (npu,) = [row for row in cli("devices", "--format", "json").rows if row["kind"] == "ascend"]
    assert (npu["state"], "leased for measuring nightly/long" in npu["reason"]) == ("busy", True)
    holder.process.kill()
    holder.exit_code()
    wait_for(lambda: is_gone(benchmark))
    assert cli("run").code == 0
    assert "(long, cancelled)" in cli("land", next(Path("other-home/pending").iterdir())).err


def test_a_build_waits_for_a_measurement(cli):
    write_suite(f'[backends.x]\nbuild = "touch built"\nrun = "{prints()}"\nwait = "0.2s"')
    with locks.try_lock("machine", "measuring elsewhere"):
        done = cli("run")
    assert (done.code, Path("built").exists()) == (1, False)
    assert "gave up on the machine after 0.2 s: in use for measuring elsewhere" in done.err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=["ctrl-c", "sigterm", "hang-up"])
def test_an_interrupted_run_lands_as_cancelled(cli, sql, start, number):
    write_suite('[backends.long]\nrun = "echo begun; echo $$ > pid; sleep 600"\n[backends.next]\nrun = "touch ran"')
    flow = start("run")
    benchmark = pid_in("pid")
    os.killpg(flow.process.pid, number)

    assert flow.exit_code() in (130, -number)
    assert is_gone(benchmark)
    assert sql("SELECT backend, status FROM runs") == [{"backend": "long", "status": "cancelled"}]
    assert cli("log", "latest").out == "begun\n"
    assert "Traceback" not in flow.output


def test_a_busy_machine_is_warned_of(cli):
    write_suite(f'[backends.x]\nrun = "sleep 1; {prints()}"')
    neighbours = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(2)]
    try:
        done = cli("run", "--format", "json")
    finally:
        for neighbour in neighbours:
            neighbour.kill()
            neighbour.wait()
    assert "the machine was busy" in done.err
    assert done.rows[0]["tags"]["busy"] == "true"


@pytest.mark.skipif(not (shutil.which("cmake") and shutil.which("c++")), reason="needs cmake and a C++ compiler")
def test_the_ascend_example_builds_afresh_and_runs_on_the_idle_chip(cli, sql, tool, monkeypatch):
    shutil.copytree(EXAMPLES / "ascend-op", ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("build"))
    tool("npu-smi", printing(npu_smi("910B", [Chip(0, used=60000), Chip(1)])))
    Path("build/stale").mkdir(parents=True)
    monkeypatch.delenv("REAL_ASCEND_INSTALL_PATH", raising=False)
    unset = cli("run")
    assert (unset.code, "REAL_ASCEND_INSTALL_PATH is not set" in unset.err) == (1, True)
    assert Path("build/stale").exists()

    monkeypatch.setenv("REAL_ASCEND_INSTALL_PATH", "/no/toolkit")
    done = cli("run")
    assert done.code == 0
    assert "not on device 1." in done.err
    assert not Path("build/stale").exists()
    assert sql("SELECT benchmark, device_id, n FROM results WHERE is_primary") == [
        {"benchmark": "add", "device_id": "1", "n": 10}
    ]


@pytest.mark.skipif(not shutil.which("llama-bench"), reason="needs llama-bench on PATH")
def test_the_llama_bench_example_runs_the_real_tool(cli, sql, monkeypatch):
    shutil.copytree(EXAMPLES / "llama-bench", ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.gguf"))
    monkeypatch.delenv("MODEL", raising=False)
    assert cli("run").code == 0
    measured = sql("SELECT benchmark, params['n_threads'] AS threads, n FROM results WHERE is_primary ORDER BY ALL")
    assert [tuple(row.values()) for row in measured] == [(test, n, 6) for test in ("pp64", "tg16") for n in "12"]
