"""What marks a `table` file, in each of its notations."""

import re
from collections.abc import Sequence
from typing import Any

from warehouse.readers.input.source import Source
from warehouse.readers.parsing.delimited import has_header
from warehouse.readers.parsing.embedded_json import JsonObject, json_objects

REQUIRED = ("benchmark", "value", "unit")
COLUMNS = (*REQUIRED, "metric", "higher_is_better", "commit", "time", "backend", "host", "device", "label")
CUES = ("benchmark", "Benchmark", "BENCHMARK")
PARQUET_MAGIC = "PAR1"
# What `is_header` asks for, as patterns.
HEADER_CELLS = ("benchmark", "value|unit")

_JSON_NAME = re.compile(r'"benchmark"\s*:\s*["\d]', re.IGNORECASE)


def detect(source: Source) -> bool:
    return is_parquet(source) or is_delimited(source) or _is_json(source)


def is_header(names: Sequence[str]) -> bool:
    return "benchmark" in names and ("value" in names or "unit" in names)


def is_parquet(source: Source) -> bool:
    return source.head.startswith(PARQUET_MAGIC)


def is_delimited(source: Source) -> bool:
    return has_header(source, is_header, CUES)


def _is_json(source: Source) -> bool:
    quoted = [f'"{key}"' for key in CUES]
    return any(_JSON_NAME.search(line) for line in source.lines_with(quoted)) and any(
        isinstance(found, JsonObject) and json_rows(found.value) for found in json_objects(source, CUES, quoted)
    )


def json_rows(value: dict[str, Any]) -> list[dict[str, Any]]:
    """The object itself, or the rows that it wraps in a list."""
    wrapped = [item for items in value.values() if isinstance(items, list) for item in items if isinstance(item, dict)]
    for candidates in ([value], wrapped):
        if any(is_header([key.strip().lower() for key in row]) for row in candidates):
            return candidates
    return []
