"""Admits only SQL that cannot change the warehouse, or any other file."""

import glob
import re
from collections.abc import Iterator

import duckdb

from warehouse.errors import InputError
from warehouse.store.database import Database
from warehouse.store.querying import regrouping
from warehouse.store.querying.scanning import list_literal

_QUERY = r"(\( )*(select|from|with|values|table|pivot|unpivot|describe|show|summarize)\b"
_EXPLAIN = r"explain (analy[sz]e |\( (analy[sz]e|format) [^()]*\) )?"
_DEFINITION = r"create (or replace )?(temp |temporary ){}(view|table|macro|function|type) |set variable "

_ALLOWED = re.compile(rf"({_EXPLAIN})?{_QUERY}|{_DEFINITION.format('')}")
_ALLOWED_IN_PROJECTS = re.compile(rf"{_QUERY}|{_DEFINITION.format('?')}|insert |comment on ")
# DuckDB counts WITH x AS (COPY … TO 'file') FROM x as a query, and two functions run SQL that is held in a string.
_MAY_WRITE = re.compile(r'(?<!")\bcopy .* to |\b(query|json_execute_serialized_sql) \(')


def lock(connection: duckdb.DuckDBPyConnection) -> None:
    """Freezes the settings, since table functions such as enable_profiling() write files by changing them."""
    connection.execute("SET lock_configuration = true")


def confine(database: Database, *, megabytes: int) -> None:
    """Leaves the connection nothing to read but the files of its snapshot, and no place to spill to."""
    # These rows are kept in the cache folder, which is then out of reach.
    database.create_views_for(regrouping.VIEW)
    paths = list(map(database.snapshot.storage.url, database.snapshot.active))
    files = list_literal({*paths, *map(glob.escape, paths)})
    database.connection.execute(
        f"SET memory_limit = '{megabytes}MB'; SET threads = 2; SET temp_directory = ''; SET allowed_paths = {files};"
        " SET enable_external_access = false"
    )


def admitted(connection: duckdb.DuckDBPyConnection, sql: str, *, in_project: bool = False) -> list[str]:
    """The statements of a script. One that may write refuses them all."""
    statements = list(_statements(sql))
    for statement in statements:
        words = _skeleton(statement)
        if not (_ALLOWED_IN_PROJECTS if in_project else _ALLOWED).match(words) or _MAY_WRITE.search(words):
            raise InputError(
                f"SQL is read-only here, and this is not a plain query: {' '.join(statement.split())[:60]}",
                remedy="Queries, EXPLAIN, SET VARIABLE and CREATE TEMP VIEW, TABLE or MACRO can run. "
                "`benchhouse sql --output` writes a file, and `benchhouse forget` removes a run.",
            )
        if len(connection.extract_statements(statement)) != 1:
            raise InputError("cannot tell where this statement ends", remedy="Run one statement at a time.")
    return statements


def is_query(statement: str) -> bool:
    return not _skeleton(statement).startswith(("create ", "set ", "insert ", "comment "))


def is_complete(sql: str) -> bool:
    """Whether the text ends with a semicolon that is not in a string or a comment."""
    return _skeleton(sql).endswith("; ")


def _tokens(sql: str) -> Iterator[tuple[int, str]]:
    """Each token's offset in bytes, and a word in lower case, a bracket or semicolon, or "_" for anything else."""
    encoded = sql.encode()
    for offset, kind in duckdb.tokenize(sql):
        if kind.name == "comment":
            continue
        found = re.match(rb'"?[A-Za-z_]\w*|[();]', encoded[offset : offset + 64])
        yield offset, found[0].decode().lower() if found and kind.name != "string_const" else "_"


def _skeleton(sql: str) -> str:
    return "".join(f"{word} " for _, word in _tokens(sql))


def _statements(sql: str) -> Iterator[str]:
    """Split before DuckDB parses them, because it runs part of some PRAGMAs while parsing."""
    encoded = sql.encode()
    start = None
    for offset, word in [*_tokens(sql), (len(encoded), ";")]:
        if word != ";":
            start = offset if start is None else start
        elif start is not None:
            yield encoded[start:offset].decode()
            start = None
