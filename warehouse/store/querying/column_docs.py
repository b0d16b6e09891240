"""What each public view and its columns mean, read from the comment that heads its file in sql/.

    -- One row a run and op group.
    --
    -- tot_usec: Self time of all calls.
    -- count_a, count_b: Calls on each side. A long meaning
    --     goes on in indented lines.

A column that is not listed means what it does in the nearest view that this one reads, else in `results`.
A view whose comment starts with "Internal:" is not public. A macro that takes the name of a table needs a line
"Example: QUERY", since its columns cannot be known without one.
"""

import re
from dataclasses import dataclass
from functools import cache
from itertools import takewhile

from warehouse.errors import InputError
from warehouse.rows import Rows
from warehouse.store.database import STORED, Database
from warehouse.store.querying import catalog

_MEANING = re.compile(r"([a-z_]\w*(?:, [a-z_]\w*)*): (.*)")
_EXAMPLE = re.compile(r"^Example: (.*)\n?", re.MULTILINE)
_TABLE_MACRO = re.compile(r"CREATE MACRO \w+\((.*?)\)\s+AS\s+TABLE\b", re.DOTALL)


@dataclass(frozen=True)
class View:
    """A view or table macro. `parameters` is None for a view, and a macro's as they are declared."""

    name: str
    parameters: list[str] | None
    summary: str
    meanings: dict[str, str]
    example: str | None

    @property
    def usage(self) -> str:
        return self.name if self.parameters is None else f"{self.name}({', '.join(self.parameters)})"


@cache
def _all_views() -> dict[str, View]:
    views = {}
    for name in sorted(catalog.definitions()):
        sql = catalog.definition(name)
        macro = _TABLE_MACRO.search(sql)
        if macro or "CREATE VIEW" in sql:
            parameters = [" ".join(text.split()) for text in macro[1].split(",") if text.strip()] if macro else None
            views[name] = View(name, parameters, *_read_header(sql))
    return views


def _read_header(sql: str) -> tuple[str, dict[str, str], str | None]:
    header = "\n".join(line[3:] for line in takewhile(lambda line: line.startswith("--"), sql.splitlines()))
    example = _EXAMPLE.search(header)
    summary, _, rest = _EXAMPLE.sub("", header).partition("\n\n")
    meanings: dict[str, str] = {}
    for line in re.sub(r"\n +", " ", rest).splitlines():
        if found := _MEANING.fullmatch(line):
            meanings |= dict.fromkeys(found[1].split(", "), found[2])
        else:
            summary += f" {line}"
    return " ".join(summary.split()), meanings, example[1] if example else None


def public_views() -> dict[str, View]:
    return {name: view for name, view in _all_views().items() if not view.summary.startswith("Internal:")}


def list_views() -> Rows:
    return Rows(("view", "summary"), [(view.usage, view.summary) for view in public_views().values()])


def describe_view(database: Database, name: str) -> Rows:
    """A row a column. The meaning is None where no comment gives one."""
    view = public_views().get(name.partition("(")[0].lower())
    if view is None:
        raise InputError(f"there is no view {name!r}", remedy=f"The views are {', '.join(public_views())}.")
    required = [parameter for parameter in view.parameters or () if ":=" not in parameter]
    arguments = "" if view.parameters is None else f"({', '.join('NULL' for _ in required)})"
    columns = database.query("DESCRIBE " + (view.example or f"FROM {view.name}{arguments}"))
    meanings = _meanings_for(view.name)
    return Rows(
        ("column", "type", "meaning"),
        [(row["column_name"], row["column_type"], meanings.get(row["column_name"])) for row in columns],
    )


def _meanings_for(name: str) -> dict[str, str]:
    nearest_first = [name]
    for current in nearest_first:
        read = [other.removeprefix(STORED) for other in catalog.references(current)]
        nearest_first += [
            other for other in dict.fromkeys(read) if other in _all_views() and other not in nearest_first
        ]
    meanings: dict[str, str] = {}
    for other in (*nearest_first, "runs", "results"):
        meanings = _all_views()[other].meanings | meanings
    return meanings
