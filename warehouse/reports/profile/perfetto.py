"""Writes ops and spans as a Chrome trace, which ui.perfetto.dev opens."""

from pathlib import Path

from warehouse.reports.files import replacing
from warehouse.reports.profile.choice import CHOSEN_OPS, Choice, Side, prepare_raw_ops
from warehouse.store.database import Database

_EVENTS = f"WITH picked AS MATERIALIZED (FROM {CHOSEN_OPS}) SELECT event FROM trace_events('picked')"
_EVENTS_AT_ONCE = 50_000


def write_trace(database: Database, side: Side, choice: Choice, output: Path) -> int:
    """Gives the number of events written."""
    prepare_raw_ops(database, side.run_ids, choice)
    database.create_views_for(_EVENTS)
    result = database.connection.execute(_EVENTS, [side.run_ids, *choice.parameters])
    written = 0
    with replacing(output, database) as path, path.open("w", encoding="utf-8") as file:
        file.write('{"displayTimeUnit": "ns", "traceEvents": [\n')
        while events := result.fetchmany(_EVENTS_AT_ONCE):
            file.write((",\n" if written else "") + ",\n".join(event for (event,) in events))
            written += len(events)
        file.write("\n]}\n")
    return written
