"""A Mac's GPU, which the machine's lock covers."""

from flows.devices.device import Device, Probe


def discover(probe: Probe) -> list[Device]:
    if probe.machine.ask("uname -s").text.strip() != "Darwin":
        return []
    return [Device("metal", "0", probe.machine.ask("sysctl -n machdep.cpu.brand_string").text.strip())]
