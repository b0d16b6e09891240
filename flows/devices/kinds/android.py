"""Phones and boards, from `adb devices -l`."""

import re
from collections import Counter

from flows.devices.device import Device, Probe

_LINE = re.compile(r"(\(no serial number\)|\S+)\s+(no permissions|\w+)(.*)")
_REMEDIES = {
    "unauthorized": "; allow USB debugging on the phone",
    "no permissions": "; check the udev rules",
    "offline": "; reconnect it",
}


def discover(probe: Probe) -> list[Device]:
    listing = probe.output_of("adb devices -l").partition("List of devices attached")[2]
    phones = [found for line in listing.splitlines() if line[:1] != "*" and (found := _LINE.match(line))]
    serials = Counter(phone[1] for phone in phones)
    only = probe.variable("ANDROID_SERIAL")
    devices = []
    for serial, state, details in (phone.groups() for phone in phones):
        reason = "" if state == "device" else state + _REMEDIES.get(state, "")
        if not reason and (serials[serial] > 1 or not re.match(r"\w", serial)):
            reason = "it has no serial of its own to select it by"
        model = re.search(r"\bmodel:(\S+)", details)
        env = {"ANDROID_SERIAL": serial}
        devices.append(
            Device(
                "android",
                serial,
                model[1].replace("_", " ") if model else "",
                "unhealthy" if reason else "idle",
                reason,
                identity=serial,
                program_id=serial,
                env=env,
                confining_env=env,
            )
        )
    return [device for device in devices if not only or device.id == only]
