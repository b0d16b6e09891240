"""`benchhouse devices`, with stand-ins for the vendors' tools."""

import pytest

from tests.lab.listings import Chip, gpu, npu_smi, nvidia_smi, printing


@pytest.fixture
def devices(cli, tool):
    # Whatever real hardware this machine has stays out of it.
    for name in ("npu-smi", "nvidia-smi", "adb"):
        tool(name, "exit 127")

    def listed(*flags):
        return [row for row in cli("devices", "--format", "json", *flags).rows if row["kind"] != "metal"]

    return listed


def states(rows):
    return {row["id"]: row["state"] for row in rows}


@pytest.mark.parametrize("layout", ["910A", "910B", "910C", "310P", "950"])
def test_an_npu_is_idle_only_when_healthy_unused_and_empty(devices, tool, layout):
    chips = [Chip(0, pid=77), Chip(3, used=20687), Chip(4, health="Warning"), Chip(96, load=35), Chip(32768)]
    tool("npu-smi", printing(npu_smi(layout, chips)))
    found = devices()
    assert states(found) == {"0": "busy", "1": "busy", "2": "unhealthy", "3": "busy", "4": "idle"}
    assert found[0]["reason"] == "used by trainer (process 77)"
    assert found[1]["reason"].startswith("20687 of ")


def test_chips_are_counted_and_judged_apart_from_their_card(devices, tool):
    tool("npu-smi", printing(npu_smi("910C", [Chip(0, 0, pid=5), Chip(0, 1), Chip(1, 0), Chip(1, 1, pid=6)])))
    assert states(devices()) == {"0": "busy", "1": "idle", "2": "idle", "3": "busy"}


def test_the_tools_own_logical_ids_win_over_table_order(devices, tool):
    mapping = "NPU ID  Chip ID  Chip Logic ID  Chip Name\n 4  0  6  Ascend 910B3\n 4  1  -  Mcu\n 5  0  7  Ascend 910B3"
    table = npu_smi("910B", [Chip(4, pid=5), Chip(5)])
    tool("npu-smi", f'if [ "$2" = -m ]; then\n{printing(mapping)}\nelse\n{printing(table)}\nfi')
    assert states(devices()) == {"6": "busy", "7": "idle"}


def test_without_a_process_table_memory_and_load_decide(devices, tool):
    tool("npu-smi", printing(npu_smi("310", [Chip(6, 0, used=2700), Chip(6, 1, used=6000)], processes=False)))
    idle, busy = devices()
    assert (idle["state"], idle["reason"]) == ("idle", "no process table; judged by memory and load")
    assert busy["state"] == "busy"
    assert states(devices("--idle-memory-pct", "80")) == {"0": "idle", "1": "idle"}


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (printing(npu_smi("910B", [Chip(0)]).replace("AICore(%)", "Fan(%)")), "a layout that benchhouse does not know"),
        ("echo dcmi init failed; exit 3", "exit code 3: dcmi init failed"),
    ],
)
def test_a_strange_or_failing_tool_is_reported_not_guessed_at(cli, devices, tool, script, words):
    tool("npu-smi", script)
    done = cli("devices")
    assert (done.code, words in done.err, devices()) == (1, True, [])


def test_gpus_are_judged_by_processes_memory_load_and_mode(devices, tool):
    gpus = [gpu(0), gpu(1, used=9000), gpu(2, load="100 %"), gpu(3, mode="Prohibited"), gpu(4, used=700), gpu(5)]
    processes = ["GPU-0abc, 12, 300 MiB, ./train, fast", r"GPU-4abc, 13, [N/A], C:\Windows\dwm.exe"]
    tool("nvidia-smi", nvidia_smi(gpus, processes))
    found = devices()
    assert states(found) == {"0": "busy", "1": "busy", "2": "busy", "3": "unhealthy", "4": "idle", "5": "idle"}
    assert found[0]["reason"] == "used by ./train, fast (process 12)"


def test_utilisation_that_has_just_ended_is_sampled_again(devices, tool):
    first, later = nvidia_smi([gpu(0, load="100 %")]), nvidia_smi([gpu(0)])
    tool("nvidia-smi", f"if [ -e asked ]; then\n{later}\nelse\ntouch asked\n{first}\nfi")
    assert states(devices()) == {"0": "idle"}


@pytest.mark.parametrize(
    ("listed", "ids"), [("2,0", ["0", "2"]), ("", []), ("1,9,2", ["1"]), ("GPU-1", ["1"]), ("MIG-b", ["2"])]
)
def test_cuda_visible_devices_hides_gpus_as_cuda_does(devices, tool, monkeypatch, listed, ids):
    slices = "GPU 2: Test GPU (UUID: GPU-2abc)\n  MIG 1g Device 0: (UUID: MIG-a)\n  MIG 1g Device 1: (UUID: MIG-b)"
    tool("nvidia-smi", nvidia_smi([gpu(0), gpu(1), gpu(2, load="[N/A]", mig="Enabled")], slices=slices))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", listed)
    assert states(devices()) == dict.fromkeys(ids, "idle")


def test_only_a_phone_in_the_state_device_is_idle(devices, tool):
    listing = """* daemon started successfully
List of devices attached
A1                     device usb:1-1 product:p model:Test_Phone device:d transport_id:1
phone.example:5555     offline transport_id:2
B2                     no permissions (user in plugdev group); see [the help] usb:1-2 transport_id:3
(no serial number)     device usb:1-3 transport_id:4
"""
    tool("adb", printing(listing))
    found = {row["id"]: (row["name"], row["state"], row["reason"].split(";")[0]) for row in devices()}
    assert found == {
        "A1": ("Test Phone", "idle", ""),
        "phone.example:5555": ("", "unhealthy", "offline"),
        "B2": ("", "unhealthy", "no permissions"),
        "(no serial number)": ("", "unhealthy", "it has no serial of its own to select it by"),
    }


def test_an_mps_server_alone_does_not_make_a_gpu_busy(devices, tool):
    server = "GPU-{}abc, 9, 30 MiB, /usr/bin/nvidia-cuda-mps-server"
    processes = [*map(server.format, range(3)), "GPU-1abc, 12, 300 MiB, ./train"]
    tool("nvidia-smi", nvidia_smi([gpu(0, used=30), gpu(1), gpu(2, load="80 %")], processes))
    assert states(devices()) == {"0": "idle", "1": "busy", "2": "busy"}
