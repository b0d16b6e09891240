"""Opens the warehouse for the commands whose answers depend on the commit graph."""

from collections.abc import Iterator
from contextlib import contextmanager

from warehouse.commits.following import catch_up_with_git
from warehouse.home import Home
from warehouse.store.database import Database


@contextmanager
def in_step_with_git(home: Home) -> Iterator[Database]:
    with Database(home) as database:
        catch_up_with_git(database)
        yield database
