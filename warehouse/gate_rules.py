"""The [[gate]] tables of benchhouse.toml. `compare` reads them too, so they are checked without pydantic."""

import math
import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from warehouse.errors import InputError
from warehouse.home import SUITE_FILE, project_folder
from warehouse.suite_file import project_keys, suite_text

_HEADER = re.compile(r"\s*\[\[?\s*gate\s*\]")
_REMEDY = 'A rule is a [[gate]] table such as: benchmark = "attention/*", metric = "peak_memory", pct = 2.'


@dataclass(frozen=True)
class GateRule:
    """No `benchmark` means all of them, no `metric` the primary one, and no `pct` that of --fail-on-regression."""

    benchmark: str | None = None
    metric: str | None = None
    pct: float | None = None
    ignore: bool = False


def gate_rules(tables: object, path: Path) -> tuple[GateRule, ...]:
    """The rules in the value of the key `gate`. `path` is the file that it is from."""
    if not isinstance(tables, list):
        raise _error("write [[gate]], with two brackets, above each rule", path, 0)
    for index, table in enumerate(tables):
        if fault := _fault(table):
            raise _error(f"[[gate]] rule {index + 1}: {fault}", path, index)
    return tuple(GateRule(**table) for table in tables)


def project_gate_rules() -> tuple[GateRule, ...]:
    return gate_rules(project_keys().get("gate", []), (project_folder() or Path()) / SUITE_FILE)


def _fault(table: Any) -> str | None:
    keys = [field.name for field in fields(GateRule)]
    if not isinstance(table, dict):
        return "it must be a table"
    if unknown := [key for key in table if key not in keys]:
        return f"unknown key {unknown[0]!r}; its keys are {', '.join(keys)}, and the suite's own go above all tables"
    for key in table.keys() & {"benchmark", "metric"}:
        if not (isinstance(table[key], str) and table[key].strip()):
            return f"{key} must be a name in quotes"
    if not isinstance(table.get("ignore", False), bool):
        return "ignore must be true or false"
    if "pct" not in table:
        return None if table.keys() & {"metric", "ignore"} else "it needs pct, a metric or ignore = true"
    if type(table["pct"]) not in (int, float) or not 0 <= table["pct"] < math.inf:
        return "pct must be a number such as 5"
    return "it has both pct and ignore = true" if table.get("ignore") else None


def _error(cause: str, path: Path, index: int) -> InputError:
    headers = [number for number, line in enumerate(suite_text(path).splitlines(), 1) if _HEADER.match(line)]
    return InputError(cause, source=str(path), line=headers[index] if index < len(headers) else None, remedy=_REMEDY)
