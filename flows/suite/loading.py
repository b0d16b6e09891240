"""Reads benchhouse.toml, and says on which line it is wrong."""

import difflib
import re
import tomllib
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from flows.suite.config import Backend, Suite
from warehouse.errors import InputError
from warehouse.gate_rules import gate_rules
from warehouse.home import SUITE_FILE, project_folder
from warehouse.suite_file import suite_text


def find_suite(given: str | Path | None) -> Path:
    """The suite file that an argument names: the file, its folder, or by default the nearest one."""
    path = Path(given) if given else project_folder() or Path()
    if path.is_dir():
        path /= SUITE_FILE
    if not path.is_file():
        raise InputError("there is no such suite file", source=str(path), remedy="`benchhouse init` writes one.")
    return path.parent.resolve() / path.name


def load_suite(path: Path) -> Suite:
    text = suite_text(path)
    try:
        keys_given = tomllib.loads(text)
        return Suite.model_validate(keys_given | {"gate": gate_rules(keys_given.get("gate", []), path)})
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        at = re.search(r"at line (\d+)", str(error))
        raise InputError(
            f"not valid TOML: {error}",
            source=str(path),
            line=int(at[1]) if at else None,
            remedy="Text goes in straight quotes; 'single quotes' keep backslashes as they are.",
        ) from None
    except ValidationError as error:
        # A misspelt key also makes the right one missing; the misspelling says more.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        keys = [key for key in fault["loc"] if isinstance(key, str)]
        cause, remedy = _explain(fault, keys)
        raise InputError(cause, source=str(path), line=_line_of(text, keys), remedy=remedy) from None


def _explain(fault: ErrorDetails, keys: list[str]) -> tuple[str, str]:
    in_backend = len(keys) > 2
    place = f" in [backends.{keys[1]}]" if in_backend else ""
    if fault["type"] == "extra_forbidden" and keys[2:-1] == ["profile"]:
        return f"unknown key {keys[-1]!r} in [backends.{keys[1]}.profile]", "The keys are with, run and collect."
    if fault["type"] == "extra_forbidden":
        here, elsewhere = (Backend, Suite) if in_backend else (Suite, Backend)
        if keys[-1] in elsewhere.model_fields:
            remedy = f"It belongs {'above the first [table]' if in_backend else 'in a [backends.NAME] table'}."
        elif close := difflib.get_close_matches(keys[-1].lower(), here.model_fields, n=1):
            remedy = f"Did you mean {close[0]!r}?"
        else:
            remedy = f"The keys are {', '.join(here.model_fields)}."
        return f"unknown key {keys[-1]!r}{place}", remedy
    if fault["type"] == "missing":
        return f"{keys[-1]!r} is missing{place}", "A suite needs `name`, and a [backends.NAME] table with `run`."
    return f"{'.'.join(keys[:4])}: {fault['msg'].removeprefix('Value error, ')}", "See docs/suites.md for the keys."


def _line_of(text: str, keys: list[str]) -> int | None:
    """The line of the innermost of the nested keys that is written out."""
    best: tuple[int, int | None] = (0, None)
    table: list[str] = []
    for number, line in enumerate(text.splitlines(), 1):
        if found := re.match(r"\s*(\[)?([\w\-. \"']+?)\s*(?(1)\]|=)", line):
            parts = [part.strip("\"' ") for part in re.findall(r"\"[^\"]*\"|'[^']*'|[^.]+", found[2])]
            table = parts if found[1] else table
            path = parts if found[1] else table + parts
            if path[: len(keys)] == keys[: len(path)] and min(len(path), len(keys)) > best[0]:
                best = (min(len(path), len(keys)), number)
    return best[1]
