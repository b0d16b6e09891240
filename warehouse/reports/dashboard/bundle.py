"""Answers as the JSON that web/asking.js reads, from a server or from a file.

    {"shapes": [[SQL, key column, other columns]], "panels": [[shape, column, ...]], "answers": {KEY: {NAME: part}}}

A part is the number of a panel, or a plain value in a list of one. A column is a list of values or, where they repeat,
{"values": the distinct ones, "at": their numbers}. Times are Unix seconds, and maps lists of pairs.
"""

import json
import math
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from warehouse.reports.dashboard.asking import Answer, Panel

Key = tuple[str, ...]

SHORTEST_CODED_COLUMN = 20
_dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def key_text(key: Key) -> str:
    return "\n".join(key)


class Bundle:
    """`size` is about the length of `text`. A panel that several answers share is there once."""

    def __init__(self) -> None:
        self.size = 0
        self._shapes: dict[tuple[str, str, tuple[str, ...]], int] = {}
        self._numbers: dict[Panel, int] = {}
        self._panels: list[str] = []
        self._answers: list[str] = []

    def add(self, key: Key, answer: Answer) -> None:
        parts = {name: self._number(part) if isinstance(part, Panel) else [part] for name, part in answer.items()}
        self._answers.append(f"{_dumps(key_text(key))}:{_dumps(parts)}")
        self.size += len(self._answers[-1])

    def text(self) -> str:
        panels, answers = ",".join(self._panels), ",".join(self._answers)
        return f'{{"shapes":{_dumps(list(self._shapes))},"panels":[{panels}],"answers":{{{answers}}}}}'

    def _number(self, panel: Panel) -> int:
        if panel not in self._numbers:
            shape = self._shapes.setdefault((panel.sql, panel.key_column, tuple(panel.rows.columns)), len(self._shapes))
            self._numbers[panel] = len(self._panels)
            self._panels.append(_dumps([shape, *map(_column, zip(*panel.rows.values, strict=True))]))
            self.size += len(self._panels[-1])
        return self._numbers[panel]


def _column(cells: Sequence[Any]) -> object:
    values = _plain(cells)
    if len(values) >= SHORTEST_CODED_COLUMN and 2 * len(distinct := dict.fromkeys(values)) <= len(values):
        numbers = {value: number for number, value in enumerate(distinct)}
        return {"values": list(distinct), "at": [numbers[value] for value in values]}
    return values


def _plain(cells: Sequence[Any]) -> tuple[Any, ...]:
    return tuple([_CONVERSIONS[kind](cell) if (kind := type(cell)) in _CONVERSIONS else cell for cell in cells])


_CONVERSIONS: dict[type, Any] = {
    float: lambda value: float(f"{value:.7g}") if math.isfinite(value) else None,
    list: _plain,
    tuple: _plain,
    dict: lambda value: tuple(value.items()),
    datetime: lambda value: int(value.timestamp()),
}
