"""What queries share with flows of benchhouse.toml: its text, its [aliases] and its baseline branch."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from warehouse.decoding import whole_text
from warehouse.errors import InputError
from warehouse.home import SUITE_FILE, project_folder

LARGEST_FILE = 1 << 20


def suite_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
        if len(data) > LARGEST_FILE:
            raise InputError("a suite file may have at most 1 MB", source=str(path), remedy="Is it the right file?")
        return whole_text(data, str(path))
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", source=str(path), remedy="Check the path.") from None


def names_by_alias(table: object) -> dict[str, str]:
    """From each alternative name, as written, to its canonical name. A bad table is a ValueError."""
    if not isinstance(table, Mapping):
        raise ValueError("it must be a table")
    names: dict[str, str] = {}
    for name, aliases in table.items():
        for alias in aliases if isinstance(aliases, list) else [aliases]:
            if not isinstance(alias, str):
                raise ValueError(f"{name} must be a list of names")
            if names.setdefault(alias, name) != name:
                raise ValueError(f"{alias!r} is listed under both {names[alias]} and {name}")
    return names


def project_keys() -> dict[str, Any]:
    """The current project's benchhouse.toml, if there is one. It is not checked, which would take pydantic."""
    project = project_folder()
    try:
        return tomllib.loads(suite_text(project / SUITE_FILE)) if project else {}
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"not valid TOML: {error}", source=f"{project}/{SUITE_FILE}", remedy="Mend the file."
        ) from error


def project_aliases() -> dict[str, str]:
    try:
        return names_by_alias(project_keys().get("aliases", {}))
    except ValueError as error:
        remedy = 'Mend the file. An alias is written forward_pass = ["mlp_forward"].'
        source = f"{project_folder()}/{SUITE_FILE}"
        raise InputError(f"cannot read its aliases: {error}", source=source, remedy=remedy) from error
