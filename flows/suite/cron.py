"""Checks a schedule with the parser that Prefect will run it by."""

import importlib.util
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any


def check_cron(line: str) -> None:
    """Raises a ValueError unless Prefect would take the line, and would ever start a run by it."""
    try:
        if len(line.split()) != 5:
            raise ValueError("it must have five fields, from the minute to the day of the week")
        if {"r", "h"} & set(line.lower().split()):
            raise ValueError("it has a random or hashed field")
        _parser()(line, datetime.now(UTC), day_or=either_day_counts(line)).get_next()
    except (ValueError, KeyError) as error:
        raise ValueError(f'{line!r} is not a cron line ({error}); "0 2 * * *" is 02:00 daily') from None


def either_day_counts(line: str) -> bool:
    """Whether the day of the month or of the week is enough. As in cron, both must fit if one starts with *."""
    _, _, day, _, weekday = line.split()
    return not (day.startswith("*/") or weekday.startswith("*/"))


@cache
def _parser() -> Any:
    """Loaded from its file, since importing Prefect fixes its settings, and the server is not known yet."""
    prefect = importlib.util.find_spec("prefect")
    assert prefect and prefect.origin
    spec = importlib.util.spec_from_file_location(
        "croniter", Path(prefect.origin).parent / "_vendor/croniter/croniter.py"
    )
    assert spec and spec.loader
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module.croniter
