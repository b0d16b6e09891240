"""Reads settings that people type as KEY=VALUE, on the command line or in a run form."""

from warehouse.errors import InputError


def parse_settings(settings: list[str] | None, flag: str) -> dict[str, str]:
    parsed = {}
    for setting in settings or []:
        key, equals, value = setting.partition("=")
        if not key or not equals:
            raise InputError(f"{flag} {setting!r} has no key or no value", remedy="Write it as KEY=VALUE.")
        parsed[key] = value
    return parsed
