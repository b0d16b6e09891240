"""Every accelerator and phone that this machine can reach."""

from dataclasses import replace
from pathlib import Path

from flows.devices import ACCELERATORS, discover
from flows.devices.device import Device, MissingToolError, Probe
from flows.system import locks
from flows.targets.local import LocalTarget
from warehouse.errors import RunError


def survey(idle_memory_pct: float | None = None) -> tuple[list[Device], list[RunError]]:
    """The devices, and the errors of tools that are installed but failed."""
    probe = Probe(LocalTarget(Path.cwd()), idle_memory_pct=idle_memory_pct)
    devices, errors = [], []
    for kind in ACCELERATORS:
        try:
            devices += sorted(map(_with_lease, discover(kind, probe)), key=lambda device: (len(device.id), device.id))
        except MissingToolError:
            continue
        except RunError as error:
            errors.append(error)
    return devices, errors


def _with_lease(device: Device) -> Device:
    holders = locks.holders(device.lock_name) if device.lock_name and device.state == "idle" else []
    return replace(device, state="busy", reason=f"leased for {holders[0]}") if holders else device
