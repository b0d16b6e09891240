"""Lengths of time on the command line."""

import re
from datetime import timedelta

from warehouse.errors import InputError

_HOURS = {"h": 1, "d": 24, "w": 7 * 24, "y": 365 * 24}


def parse_age(text: str, flag: str) -> timedelta:
    """Reads an age such as 90d. There is no `m`: taking months for minutes would delete too much."""
    found = re.fullmatch(r"(\d{1,5}) ?([hdwy])|0", text.strip().lower(), re.ASCII)
    if not found:
        raise InputError(f"{flag} {text!r} is not an age", remedy="Write it as 12h, 90d, 6w or 2y.")
    return timedelta(hours=min(int(found[1]) * _HOURS[found[2]], 1000 * _HOURS["y"]) if found[1] else 0)
