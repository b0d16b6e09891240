"""A project's own views and macros: the sql/*.sql files beside its benchhouse.toml."""

import logging
import re
from contextlib import suppress
from pathlib import Path

import duckdb

from warehouse.decoding import whole_text
from warehouse.errors import InputError
from warehouse.home import project_folder
from warehouse.store.database import Database, all_names, lists_the_catalog
from warehouse.store.querying.read_only import admitted, is_query

_DEFINED = re.compile(
    r"\b(?:create\s[\w\s]*?\b(?:view|table|macro|function|type)\s+(?:if\s+not\s+exists\s+)?|set\s+variable\s+)\"?(\w+)"
)


def read_sql_file(path: Path) -> str:
    try:
        return whole_text(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", source=str(path), remedy="Check the path.") from error


class ProjectSql:
    """Loads a file when SQL names it or something that it defines, so a broken one stops only what needs it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # The statements that have run, in order.
        self.definitions: list[str] = []
        project = project_folder()
        self._names = {path: _names_in(path) for path in (sorted((project / "sql").glob("*.sql")) if project else ())}
        self._tried: dict[Path, InputError | None] = {}

    def load_for(self, sql: str) -> None:
        if lists_the_catalog(sql):
            self.load_all()
        self._load_named(sql)

    def load_all(self) -> None:
        """A broken file is a warning."""
        for path in self._names:
            try:
                self._load(path)
            except InputError as error:
                logging.getLogger("benchhouse").warning("warning: left out %s", error)

    def _load_named(self, sql: str) -> None:
        words = set(re.findall(r"\w+", sql.lower()))
        for path, names in self._names.items():
            if names & words:
                self._load(path)

    def _load(self, path: Path) -> None:
        if path not in self._tried:
            self._tried[path] = None
            try:
                self._run(path)
            except InputError as error:
                self._tried[path] = error
        if fault := self._tried[path]:
            raise fault

    def _run(self, path: Path) -> None:
        sql, statement = read_sql_file(path), ""
        if taken := sorted(self._names[path] & set(all_names())):
            raise InputError(
                f"it defines {taken[0]}, which is the name of a built-in view or macro",
                source=str(path),
                remedy="Give yours another name.",
            )
        try:
            for statement in admitted(self._database.connection, sql, in_project=True):
                # A saved query defines nothing.
                if not is_query(statement):
                    self._load_named(statement)
                    self._database.create_views_for(statement)
                    self._database.connection.execute(statement)
                    self.definitions.append(statement)
        except (duckdb.Error, InputError) as error:
            if isinstance(error, InputError) and error.source:
                raise
            raise InputError(
                error.cause if isinstance(error, InputError) else str(error),
                source=str(path),
                line=sql.count("\n", 0, sql.find(statement)) + 1 if statement else None,
                remedy="Mend the file or move it away.",
            ) from error


def _names_in(path: Path) -> set[str]:
    """What the file defines. Its own name counts too, in case it is too broken to tell."""
    names = {path.stem.lower()} - set(all_names())
    with suppress(InputError):
        names.update(_DEFINED.findall(re.sub(r"--.*", "", read_sql_file(path).lower())))
    return names
