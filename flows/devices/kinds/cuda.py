"""NVIDIA GPUs, from `nvidia-smi`."""

import re
import time

from flows.devices.device import Device, Probe, State, number_in
from warehouse.errors import RunError

VISIBLE = "CUDA_VISIBLE_DEVICES"
_GPU_FIELDS = "index,uuid,name,driver_version,memory.used,memory.total,utilization.gpu,temperature.gpu,compute_mode"
# A process name may hold commas, so it comes last.
_PROCESS_FIELDS = "gpu_uuid,pid,used_gpu_memory,process_name"
IDLE_UTILISATION_PCT = 5
# Utilisation looks back by up to a second.
SAMPLE_SECONDS = 1.0

Row = dict[str, str]


def discover(probe: Probe) -> list[Device]:
    gpus = _gpus(probe)
    processes = _table(probe.output_of(f"nvidia-smi --query-compute-apps={_PROCESS_FIELDS} --format=csv"), "pid")
    if any(_judge(gpu, processes, probe)[1].startswith("utilisation") for gpu in gpus):
        time.sleep(SAMPLE_SECONDS)
        gpus = _gpus(probe)
    slices = _slices(probe) if any(gpu.get("mig.mode.current") == "Enabled" for gpu in gpus) else {}
    devices = []
    for gpu, chosen_slice in _visible(gpus, slices, probe.variable(VISIBLE)):
        state, reason = _judge(gpu, processes, probe)
        # A program can use only one slice of a partitioned GPU; the lease covers them all.
        own_slices = [chosen_slice] if chosen_slice else slices.get(gpu["uuid"], [])
        if gpu.get("mig.mode.current") == "Enabled" and not own_slices and state == "idle":
            state, reason = "unhealthy", "MIG is on, and there is no slice to run on"
        # CUDA numbers GPUs in another order than nvidia-smi, so only a UUID is sure to mean this one.
        env = {VISIBLE: own_slices[0] if own_slices else gpu["uuid"]}
        devices.append(
            Device(
                "cuda",
                gpu["index"],
                gpu.get("name", ""),
                state,
                reason,
                identity=gpu["uuid"],
                other_ids=(gpu["uuid"],),
                env=env,
                confining_env=env,
                driver=gpu.get("driver_version"),
                temperature=number_in(gpu.get("temperature.gpu", "")),
                load=number_in(gpu.get("utilization.gpu", "")),
            )
        )
    return devices


def _gpus(probe: Probe) -> list[Row]:
    answer = probe.machine.ask(f"nvidia-smi --query-gpu={_GPU_FIELDS},mig.mode.current --format=csv")
    # Drivers from before MIG refuse that field.
    text = probe.output_of(f"nvidia-smi --query-gpu={_GPU_FIELDS} --format=csv") if answer.code else answer.text
    return _table(text, "uuid")


def _table(text: str, column: str) -> list[Row]:
    header: list[str] = []
    rows = []
    for line in text.splitlines():
        if not header:
            names = [re.sub(r" \[.*", "", name).strip() for name in line.split(",")]
            header = names if column in names else []
        elif len(cells := line.split(", ", len(header) - 1)) == len(header):
            rows.append(dict(zip(header, map(str.strip, cells), strict=True)))
    if not header:
        raise RunError(f"nvidia-smi printed a table that benchhouse does not know: {text[:200].strip()!r}")
    return rows


def _judge(gpu: Row, processes: list[Row], probe: Probe) -> tuple[State, str]:
    used, total = number_in(gpu.get("memory.used", "")), number_in(gpu.get("memory.total", ""))
    utilisation = number_in(gpu.get("utilization.gpu", ""))
    if gpu.get("compute_mode") == "Prohibited":
        return "unhealthy", "its compute mode is Prohibited"
    if fault := next(
        (cell for cell in gpu.values() if re.match(r"\[(GPU (is|requires)|Unknown Error)|ERR!", cell)), ""
    ):
        return "unhealthy", f"nvidia-smi says {fault}"
    own = [process for process in processes if process.get("gpu_uuid") == gpu["uuid"]]
    # The MPS server is listed for as long as it runs. Its clients show in the list, the memory or the load.
    own = [process for process in own if not process.get("process_name", "").endswith("nvidia-cuda-mps-server")]
    # Windows lists every desktop program, without its memory. Where the GPU's own is unknown too, they count.
    tenants = [process for process in own if used is None or number_in(process.get("used_gpu_memory", "")) is not None]
    if tenants:
        return "busy", "used by " + ", ".join(f"{p.get('process_name', '')} (process {p['pid']})" for p in tenants)
    if probe.memory_in_use(used, total):
        return "busy", f"{used:.0f} of {total:.0f} MiB in use"
    if utilisation and utilisation > IDLE_UTILISATION_PCT:
        return "busy", f"utilisation is {utilisation:.0f}%"
    return "idle", f"{len(own)} desktop programs; judged by memory and load" if own else ""


def _slices(probe: Probe) -> dict[str, list[str]]:
    slices: dict[str, list[str]] = {}
    current: list[str] = []
    for uuid in re.findall(r"\(UUID: ([^)]+)\)", probe.output_of("nvidia-smi -L")):
        if uuid.startswith("MIG-"):
            current.append(uuid)
        else:
            current = slices.setdefault(uuid, [])
    return slices


def _visible(gpus: list[Row], slices: dict[str, list[str]], listed: str | None) -> list[tuple[Row, str | None]]:
    """The GPUs that the variable leaves, each with the slice that it names."""
    if listed is None:
        return [(gpu, None) for gpu in gpus]
    visible: list[tuple[Row, str | None]] = []
    for entry in map(str.strip, listed.split(",")):
        named: list[tuple[Row, str | None]] = [
            (gpu, None)
            for gpu in gpus
            if entry == gpu["index"] or (entry[:4] == "GPU-" and gpu["uuid"].startswith(entry))
        ]
        named += [(gpu, entry) for gpu in gpus if entry in slices.get(gpu["uuid"], [])]
        # As in CUDA, an entry that names no single GPU hides itself and all that follow.
        if len(named) != 1:
            break
        visible += named
    return visible
