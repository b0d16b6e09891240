"""The views and macros under sql/: one a file, named after it."""

import re
from collections.abc import Container, Iterable, Iterator
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[2]
# The wheel has the SQL inside the package; a checkout has it at the top.
SQL_FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"

_COMMENT = re.compile(r"--[^\n]*")
_REFERENCE = re.compile(r"\b(?:from|join)\s+(\w+)|(\w+)\(", re.IGNORECASE)


@cache
def definitions() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SQL_FOLDER.rglob("*.sql"))}


@cache
def definition(name: str) -> str:
    return definitions()[name].read_text(encoding="utf-8")


def query_of(view: str) -> str:
    return definition(view).partition(f"CREATE VIEW {view} AS")[2]


@cache
def references(name: str) -> list[str]:
    """The names that a definition reads or calls, among them DuckDB's functions and its own CTEs."""
    return [(table or call).lower() for table, call in _REFERENCE.findall(_COMMENT.sub("", definition(name)))]


def in_dependency_order(names: Iterable[str], seen: set[str], leaves: Container[str] = ()) -> Iterator[str]:
    """Each name after all that its SQL refers to, less those in `seen`, which grows as it goes.

    What `leaves` refer to is not followed.
    """
    for name in names:
        if name in seen:
            continue
        seen.add(name)
        if name in definitions() and name not in leaves:
            yield from in_dependency_order(references(name), seen, leaves)
        yield name
