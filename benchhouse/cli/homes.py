"""A mistyped home must not pass for a warehouse with nothing in it."""

from benchhouse.cli.terminal import warn
from warehouse.store.log import Snapshot


def warn_if_absent(snapshot: Snapshot) -> None:
    if not snapshot.delta:
        warn(f"{snapshot.home}: there is no warehouse here yet")
