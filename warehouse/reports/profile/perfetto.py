"""Writes ops and spans as a Chrome trace, which ui.perfetto.dev opens."""

from pathlib import Path

from warehouse.errors import InputError
from warehouse.reports.profile.choice import CHOSEN_OPS, Choice, Side, prepare_raw_ops
from warehouse.store.database import Database

_EVENTS = f"WITH picked AS MATERIALIZED (FROM {CHOSEN_OPS}) SELECT event FROM trace_events('picked')"
_EVENTS_AT_ONCE = 50_000


def write_trace(database: Database, side: Side, choice: Choice, path: Path) -> int:
    """Gives the number of events written."""
    prepare_raw_ops(database, side.run_ids, choice)
    database.create_views_for(_EVENTS)
    result = database.connection.execute(_EVENTS, [side.run_ids, *choice.parameters])
    written = 0
    try:
        with path.open("w", encoding="utf-8") as file:
            file.write('{"displayTimeUnit": "ns", "traceEvents": [\n')
            while events := result.fetchmany(_EVENTS_AT_ONCE):
                file.write((",\n" if written else "") + ",\n".join(event for (event,) in events))
                written += len(events)
            file.write("\n]}\n")
    except OSError as error:
        remedy = "Give --perfetto a file in a folder that exists and is writable."
        raise InputError(f"cannot write it: {error.strerror}", source=str(path), remedy=remedy) from error
    return written
