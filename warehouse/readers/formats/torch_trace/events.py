"""The fields of a trace's events that are read. The decoder passes over all others."""

import json
from typing import Any

from msgspec import Raw, Struct, field

_ABSENT = Raw()


class Args(Struct, gc=False, frozen=True):
    """Each is the JSON text of its value, which is decoded only for the first event of a likeness."""

    dims: Raw = field(default=_ABSENT, name="Input Dims")
    old_dims: Raw = field(default=_ABSENT, name="Input dims")
    types: Raw = field(default=_ABSENT, name="Input type")
    strides: Raw = field(default=_ABSENT, name="Input Strides")
    task_type: Raw = field(default=_ABSENT, name="Task Type")
    thread_id: Raw = field(default=_ABSENT, name="Thread Id")
    device: Raw = _ABSENT
    grid: Raw = _ABSENT
    block: Raw = _ABSENT
    correlation: Raw = _ABSENT
    name: Raw = _ABSENT
    labels: Raw = _ABSENT


class Event(Struct, gc=False):
    ph: Any = None
    cat: Any = ""
    name: Any = None
    pid: Any = None
    tid: Any = None
    id: Any = None
    ts: Raw = _ABSENT
    dur: Raw = _ABSENT
    args: Args = Args()


def value_of(text: Raw) -> Any:
    return json.loads(bytes(text), parse_float=str) if text else None
