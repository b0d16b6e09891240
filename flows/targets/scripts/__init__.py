"""Shell scripts that run on targets, and so use nothing beyond POSIX and Android's toybox."""

from pathlib import Path
from shlex import quote


def script(file: str, **variables: str) -> str:
    """The script with its variables set, less its comments: old phones take only short commands."""
    lines = (Path(__file__).parent / file).read_text().splitlines()
    assignments = [f"{name}={quote(value)}" for name, value in variables.items()]
    return "\n".join([*assignments, *(line for line in lines if not line.lstrip().startswith("#"))])
