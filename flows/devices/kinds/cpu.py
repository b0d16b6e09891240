"""The machine itself, which the machine's lock covers."""

from flows.devices.device import Device, Probe


def discover(probe: Probe) -> list[Device]:
    return [Device("cpu", "0", "CPU")]
