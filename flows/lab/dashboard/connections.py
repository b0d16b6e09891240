"""Keeps a few connections between requests, since creating their views takes a third of a page's time."""

from collections.abc import Iterator
from contextlib import contextmanager

from warehouse.reports.dashboard.asking import for_questions
from warehouse.store.database import Database, aliases_variable

KEPT = 3


class Connections:
    def __init__(self, home: str) -> None:
        self._home = home
        self._idle: list[Database] = []

    @contextmanager
    def newest(self) -> Iterator[Database]:
        """A connection that nobody else is using, on the newest snapshot. After an error it is not used again."""
        try:
            database = self._idle.pop()
        except IndexError:
            database = for_questions(Database(self._home))
            # An idle server should hold no data.
            database.connection.execute("SET enable_external_file_cache = false")
        try:
            database.snapshot.refresh()
            database.connection.execute(aliases_variable())
            yield database
            for name in database.connection.sql("SELECT table_name FROM duckdb_tables() WHERE temporary").fetchall():
                database.connection.execute(f"DROP TABLE temp.{name[0]}")
        except BaseException:
            database.close()
            raise
        # Files that are held are never cleaned up.
        database.snapshot.storage.release()
        if len(self._idle) < KEPT:
            self._idle.append(database)
        else:
            database.close()
