"""Where a job runs: its target, and the device that it wants there."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from flows.devices import KINDS, parse_device
from flows.devices.device import Device
from flows.measuring.machine import hosted_ci_name
from flows.suite.config import Backend, Suite
from flows.targets.adb import AdbTarget
from flows.targets.address import parse_target, ssh_parts
from flows.targets.local import LocalTarget
from flows.targets.ssh import SshTarget
from flows.targets.target import Target
from warehouse.errors import InputError


@dataclass(frozen=True)
class Placement:
    """A job's target and device. With no `kind`, it runs on the CPU unless its output says otherwise."""

    scheme: str
    address: str
    kind: str | None
    named: str | None

    def finder(self, folder: Path, name: str) -> Target:
        """The machine that lists and locks the devices. Phones hang off this one."""
        return SshTarget(self.address, folder, _as_path(name)) if self.scheme == "ssh" else LocalTarget(folder)

    def host(self, flag: str | None, backend: Backend) -> str | None:
        """The name that results are filed under. None for a phone that is yet to be chosen."""
        if chosen := flag or os.environ.get("BENCHHOUSE_HOST") or backend.host:
            return chosen
        if self.kind == "android":
            return self.named
        if self.scheme == "ssh":
            return ssh_parts(self.address)[1]
        here = LocalTarget(Path.cwd())
        return hosted_ci_name(here) or here.name

    def target(self, folder: Path, name: str, device: Device) -> Target:
        return AdbTarget(device.id, folder, _as_path(name)) if self.scheme == "adb" else self.finder(folder, name)


def _as_path(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_/-]", "_", name)


def _configured(backend: Backend) -> Placement:
    scheme, address = parse_target(backend.target)
    kind, named = parse_device(backend.device) if backend.device else (None, None)
    if scheme == "adb":
        return Placement(scheme, address, "android", address or (named if kind == "android" else None))
    return Placement(scheme, address, kind, named)


def placements(suite: Suite, names: list[str], flag: str | None) -> dict[str, Placement]:
    """Places each backend. `flag` is --device: KIND:ID for those of that kind, or an ID for all accelerators."""
    placed = {name: _configured(suite.backends[name]) for name in names}
    if flag is None:
        return placed
    kinds = {place.kind for place in placed.values() if place.kind and place.kind != "cpu"}
    if flag.partition(":")[0] not in KINDS:
        if len(kinds) != 1:
            raise InputError(f"--device {flag!r} does not say which kind of device", remedy="Write it like ascend:3.")
        flag = f"{kinds.pop()}:{flag}"
    try:
        kind, named = parse_device(flag)
    except ValueError as error:
        raise InputError(f"--device: {error}") from None
    chosen = [name for name in names if placed[name].kind == kind]
    # Among several backends that name no device, nothing says which ones can use this kind.
    if not chosen and len(names) == 1 and not placed[names[0]].kind:
        chosen = names
    if not chosen and kind != "cpu":
        raise InputError(f"--device {flag}: no chosen backend runs on {kind}", remedy="Set its `device` key.")
    return placed | {name: replace(placed[name], kind=kind, named=named or placed[name].named) for name in chosen}
