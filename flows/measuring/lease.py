"""Gets a device and a machine for one measurement: the device first, then the machine, then a second look."""

from collections.abc import Callable
from contextlib import ExitStack

from flows.devices import discover
from flows.devices.device import Device, Probe
from flows.system.console import say, warn
from flows.system.waiting import Deadline, machine_alone, used_by
from flows.targets.target import Target
from warehouse.errors import RunError

DEVICE_POLL_SECONDS = 2.0


class Lease(ExitStack):
    """Holds the device and the machine from `acquire` until it is closed.

    A `named` device is used in whatever state it is. A `pinned` one is waited for like any other.
    """

    device: Device
    target: Target

    def __init__(self, probe: Probe, kind: str, named: str | None, pinned: str | None, purpose: str) -> None:
        super().__init__()
        self.probe = probe
        self._kind = kind
        self._named = named
        self._wanted = named or pinned
        self._purpose = purpose
        self._obstacles: list[str] = []

    def acquire(self, target_for: Callable[[Device], Target], deadline: Deadline) -> None:
        what = f"{self._kind}:{self._wanted}" if self._wanted else f"an idle {self._kind} device"
        locks = deadline.until(
            lambda: self._try(target_for, deadline), what, lambda: "; ".join(self._obstacles), DEVICE_POLL_SECONDS
        )
        self.enter_context(locks)
        if self.device.state != "idle":
            warn(f"{self.device.title} is {self.device.state} ({self.device.reason}); using it since it was named")
        elif self.device.identity:
            say(f"Leased {self.device.title} {self.device.name}" + (self.device.reason and f": {self.device.reason}"))

    def look_again(self) -> Device | None:
        return next((found for found in discover(self._kind, self.probe) if found.id == self.device.id), None)

    def _try(self, target_for: Callable[[Device], Target], deadline: Deadline) -> ExitStack | None:
        self._obstacles = []
        for device in self._candidates():
            if not self._is_usable(device):
                continue
            with ExitStack() as locks:
                if device.lock_name:
                    if not (lock := self.probe.machine.try_lock(device.lock_name, self._purpose)):
                        self._obstacles.append(f"{device.title} is {used_by(self._holders(device))}")
                        continue
                    locks.enter_context(lock)
                self.device, self.target = device, target_for(device)
                locks.enter_context(machine_alone(self.target, self._purpose, deadline))
                # Someone outside benchhouse may have taken the device while we waited for the machine.
                if (now := self.look_again()) and self._is_usable(now):
                    self.device = now
                    return locks.pop_all()
        return None

    def _candidates(self) -> list[Device]:
        devices = discover(self._kind, self.probe)
        wanted = [device for device in devices if self._wanted in (None, device.id, *device.other_ids)]
        if not wanted:
            missing = " ".join(filter(None, [self._kind, "device", self._wanted]))
            raise RunError(
                f"there is no {missing} on {self.probe.machine.name}"
                + (f", only {', '.join(sorted(device.id for device in devices))}" if devices else ""),
                remedy="`benchhouse devices` lists them; the *_VISIBLE_DEVICES variables and ANDROID_SERIAL hide some.",
            )
        return wanted

    def _is_usable(self, device: Device) -> bool:
        if self._named or device.state == "idle":
            return True
        leased = f", {used_by(holders)}" if (holders := self._holders(device)) else ""
        self._obstacles.append(f"{device.title} is {device.state} ({device.reason}){leased}")
        return False

    def _holders(self, device: Device) -> list[str]:
        return self.probe.machine.holders(device.lock_name) if device.lock_name else []
