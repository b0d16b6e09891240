"""What a table's unit says about its metric."""

import re
import unicodedata
from functools import lru_cache

from warehouse.readers.parsing.fields import Malformed, per_second
from warehouse.readers.records import Metric

_TIME = re.compile(
    r"(?P<prefix>pico|nano|micro|milli|[pnuµμm])?sec(?:ond)?s?|(?P<minutes>min(?:ute)?s?)|(?P<hours>h|hrs?|hours?)"
)
_PREFIXES = {"pico": "p", "nano": "n", "micro": "u", "milli": "m"}
_PER_CALL = re.compile(r"\s*(?:/|per )\s*(?:op|iter|iteration|call|run|it)$")
_RATE = re.compile(
    r"(?:/|per[ _])\s*(?:[mnuµ]?s|sec|second|min|minute|h|hour)$|^(?:[kmgtp]?(?:fl)?ops|[a-z]{1,2}ps|[kmg]?hz)$"
)
_GAIN = re.compile(r"throughput|bandwidth|accuracy|score|speed|per_second|recall")


def _divisor(unit: str) -> float | None:
    unit = _PER_CALL.sub("", unicodedata.normalize("NFKC", unit).lower().rstrip("."))
    if not (word := _TIME.fullmatch(unit)):
        return per_second(unit)
    if word["minutes"] or word["hours"]:
        return 1 / 60 if word["minutes"] else 1 / 3600
    return per_second(_PREFIXES.get(word["prefix"], word["prefix"] or "") + "s")


@lru_cache(maxsize=1024)
def metric_of(name: str | None, unit: str | None) -> tuple[Metric, float]:
    """The metric, and what to divide values by. Times become seconds; other units stay as they are."""
    if name and name.lower() == "time":
        name = "time"
    if unit and (divisor := _divisor(unit)):
        return Metric(name or "time"), divisor
    if not unit and name in (None, "time"):
        raise Malformed("it has no unit")
    if name == "time":
        raise Malformed(f"{unit} is not a unit of time")
    name, unit = name or unit or "", unit or ""
    return Metric(name, unit, higher_is_better=bool(_RATE.search(unit.lower()) or _GAIN.search(name.lower()))), 1.0
