"""Takes numbers, names and times out of untrusted values. What does not fit raises `Malformed`."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from warehouse.readers.records import Diagnostic, Record, Setting

_PER_SECOND = {"ps": 1e12, "ns": 1e9, "us": 1e6, "µs": 1e6, "μs": 1e6, "ms": 1e3, "s": 1.0}
_PLAIN_NUMBER = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE | re.ASCII)


class Malformed(ValueError):
    """One entry cannot be read. The message names the field and quotes nothing."""


def or_diagnostic(read: Callable[[], Iterable[Record]], what: str, line: int | None) -> Iterator[Record]:
    """The records of one entry, or why it was skipped."""
    try:
        yield from list(read())
    except Malformed as fault:
        yield Diagnostic(f"{what}: {fault}; skipped", line)


def number(value: object, field: str) -> float:
    """A JSON number or its spelling. NaN and infinity pass, and are judged with the metric."""
    if isinstance(value, str) and _PLAIN_NUMBER.fullmatch(value.strip()):
        return float(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise Malformed(f"{field} is missing" if value is None else f"{field} is not a number")
    try:
        return float(value)
    except OverflowError:
        raise Malformed(f"{field} is too large") from None


def optional_number(value: object) -> float | None:
    try:
        return number(value, "")
    except Malformed:
        return None


def optional_count(value: object) -> int | None:
    count = optional_number(value)
    return int(count) if count is not None and count.is_integer() and abs(count) < 2**53 else None


def numbers(value: object, field: str) -> list[float]:
    if not isinstance(value, list):
        raise Malformed(f"{field} is not a list")
    return [number(item, f"a value of {field}") for item in value]


def name(value: object, field: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise Malformed(f"{field} is missing" if value in (None, "") else f"{field} is not text")
    return value.strip()


def optional_name(value: object) -> str | None:
    return value.strip() or None if isinstance(value, str) else None


def mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def scalars(value: object) -> dict[str, Setting]:
    return {key: item for key, item in mapping(value).items() if isinstance(item, str | int | float) and item != ""}


def moment(value: object) -> datetime | None:
    """An ISO 8601 time, in UTC unless it says otherwise."""
    try:
        return in_utc(datetime.fromisoformat(str(value).strip()))
    except (ValueError, OverflowError):
        return None


def moment_in_ms(value: object) -> datetime | None:
    """A Unix time in milliseconds, as JavaScript counts it."""
    try:
        return datetime.fromtimestamp(number(value, "") / 1000, UTC)
    except (ValueError, OverflowError, OSError):
        return None


def in_utc(time: datetime) -> datetime:
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def per_second(unit: str) -> float | None:
    """How many of a time unit make a second; None for any other unit."""
    return _PER_SECOND.get(unit)
