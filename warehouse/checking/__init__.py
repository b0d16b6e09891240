"""Finds damage, and mends what can be mended: first in the log, then in the files, then in the runs."""

from collections.abc import Callable
from dataclasses import replace

from warehouse.checking import files, log, runs
from warehouse.checking.finding import Finding
from warehouse.home import Home, resolve_home
from warehouse.store.database import Database
from warehouse.store.errors import explaining
from warehouse.store.locations.storage import storage_at


def check(home: Home, on_progress: Callable[[float], None] = lambda share: None) -> list[Finding]:
    """Reads every byte, and writes none. A stage that finds damage is the last, as the next one rests on it."""
    home = resolve_home(home)
    with explaining("check", home):
        if findings := log.find(storage_at(home)):
            return findings
        with Database(home) as database:
            return files.find(database, on_progress) or runs.find(database)


def repair(home: Home, on_progress: Callable[[float], None] = lambda share: None) -> list[Finding]:
    """Each finding with what was done about it. Those that are left have no `repair`."""
    home = resolve_home(home)
    with explaining("repair", home):
        done = log.mend(storage_at(home))
        if left := log.find(storage_at(home)):
            return [replace(finding, repair=None) for finding in left]
        with Database(home) as database:
            done += files.mend(database, files.find(database, on_progress))
            return done + runs.mend(database, runs.find(database))
