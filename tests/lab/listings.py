"""Synthetic output of the device tools, in each layout that they are known to print."""

from dataclasses import dataclass

POWER = "Power(W)   Temp(C)   Hugepages-Usage(page)"
HBM = "AICore(%)   Memory-Usage(MB)  HBM-Usage(MB)"


@dataclass
class Chip:
    card: int
    position: int = 0
    used: int = 3000
    health: str = "OK"
    load: int = 0
    pid: int | None = None


def _lines(layout, order, chip):
    """The two header lines, then the chip's two."""
    status, bus = f"{chip.health} | -  {40 + order}  0 / 0", f"0000:{order:02X}:00.0 | {chip.load}"
    if layout == "950":
        header = [f"NPU ID | Name | Health | {POWER}", " | | Bus-Id | NPU Util(%)  Memory-Usage(MB)  HBM-Usage(MB)"]
        return header, [f"{chip.card} | Ascend950PR | {status}", f" | | {bus}  0 / 0  {chip.used}/ 65536"]
    name, column, memory = {
        "910A": ("910ProB", "", f"{HBM}; 9000 / 15077  {chip.used}/ 32768"),
        "910B": ("910B3", "", f"{HBM}; 0 / 0  {chip.used}/ 65536"),
        "910C": ("Ascend910", "Phy-ID", f"{HBM}; 0 / 0  {chip.used} / 65536"),
        "310P": ("310P3", "Device", f"AICore(%)  Memory-Usage(MB); {chip.used}/ 44000"),
        "310": ("310", "Device", f"AICore(%)  Memory-Usage(MB); {chip.used} / 8192"),
    }[layout]
    titles, figures = memory.split(";")
    header = [f"NPU  Name | Health | {POWER}", f"Chip  {column} | Bus-Id | {titles}"]
    return header, [f"{chip.card}  {name} | {status}", f"{chip.position}  {order if column else ''} | {bus} {figures}"]


def npu_smi(layout, chips, processes=True):
    rows = ["npu-smi 24.0.1     Version: 24.0.1", *_lines(layout, 0, chips[0])[0]]
    for order, chip in enumerate(chips):
        rows += [None, *_lines(layout, order, chip)[1]]
    if processes:
        rows += [None, "NPU  Chip | Process id | Process name | Process memory(MB)"]
        for chip in chips:
            if chip.pid:
                rows.append(f"{chip.card}  {'' if layout == '950' else chip.position} | {chip.pid} | trainer | 900")
            elif not any(other.pid for other in chips if other.card == chip.card):
                rows.append(f"No running processes found in NPU {chip.card}")
    return "".join(f"| {row} | \n" if row else "+=====+=====+\n" for row in rows)


def printing(text):
    return f"cat <<'END'\n{text}\nEND"


GPU_HEADER = (
    "index, uuid, name, driver_version, memory.used [MiB], memory.total [MiB], utilization.gpu [%], temperature.gpu,"
    " compute_mode, mig.mode.current"
)


def gpu(index, used=0, load="0 %", mode="Default", mig="[N/A]"):
    return f"{index}, GPU-{index}abc, Test GPU, 580.1, {used} MiB, 16000 MiB, {load}, 41, {mode}, {mig}"


def nvidia_smi(gpus, processes=(), slices=""):
    answers = {
        "--query-gpu*": "\n".join([GPU_HEADER, *gpus]),
        "--query-compute*": "\n".join(["gpu_uuid, pid, used_gpu_memory [MiB], process_name", *processes]),
        "-L": slices,
    }
    return "case $1 in\n" + "".join(f"{flag}) {printing(text)}\n;;\n" for flag, text in answers.items()) + "esac"
