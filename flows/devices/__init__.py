"""Kinds of device. Each module in `kinds` is one, named after it, with a function `discover`."""

import importlib
import pkgutil
import re
from collections.abc import Callable

from flows.devices import kinds
from flows.devices.device import Device, Probe

KINDS = [module.name for module in pkgutil.iter_modules(kinds.__path__)]
ACCELERATORS = [kind for kind in KINDS if kind != "cpu"]


def parse_device(text: str) -> tuple[str, str | None]:
    """The kind, and the device if one is named: "ascend" or "ascend:3"."""
    kind, colon, named = text.partition(":")
    if kind not in KINDS:
        raise ValueError(f"{kind!r} is not a kind of device; the kinds are {', '.join(KINDS)}")
    if colon and not re.fullmatch(r"\w[\w.:-]*", named):
        raise ValueError(f"{named!r} is not a device id; `benchhouse devices` lists them")
    return kind, named or None


def discover(kind: str, probe: Probe) -> list[Device]:
    """The devices that a program would see, the best choice first."""
    find: Callable[[Probe], list[Device]] = importlib.import_module(f"{kinds.__name__}.{kind}").discover
    return find(probe)
