"""The `target` key."""

import re

_ADDRESSES = {
    "ssh": r"(?:\w[\w.-]*@)?(?:\w[\w.-]*|\[[0-9A-Fa-f:]+\])(?::\d{1,5})?",
    "adb": r"(?:\w[\w.:-]*)?",
}


def parse_target(text: str) -> tuple[str, str]:
    """The scheme, and what follows it."""
    if text == "local":
        return "local", ""
    scheme, separator, address = text.removesuffix("/").partition(":/")
    address = address.removeprefix("/")
    if separator and scheme in _ADDRESSES and re.fullmatch(_ADDRESSES[scheme], address):
        return scheme, address
    raise ValueError(f'{text!r} is not a target; write "local", "ssh://[USER@]HOST[:PORT]" or "adb://[SERIAL]"')


def ssh_parts(address: str) -> tuple[str | None, str, str | None]:
    """The user, the host and the port. The host keeps its case, by which ssh finds it in its config."""
    found = re.fullmatch(r"(?:(.*)@)?(\[.*\]|[^:]*)(?::(.*))?", address)
    assert found
    return found[1], found[2].strip("[]"), found[3]
