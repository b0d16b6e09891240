"""Makes the search for steps readable as the view `changes`."""

import json
from datetime import datetime
from functools import cache

import duckdb

from warehouse.store.database import Database


def provide_changes(database: Database) -> None:
    """Nothing is searched, or imported, until a query reads the view."""
    snapshot = database.snapshot

    @cache
    def search(version: int) -> str:
        from warehouse.analysis.changes import find_changes

        # The query that asks for this keeps its own connection busy.
        searching = Database(snapshot.home)
        searching.snapshot = snapshot
        with searching.connection:
            return json.dumps(list(find_changes(searching)), default=datetime.isoformat)

    def register(connection: duckdb.DuckDBPyConnection) -> None:
        connection.create_function(
            "search_for_steps", lambda: search(snapshot.version), [], "VARCHAR", side_effects=True
        )
        connection.execute("CREATE OR REPLACE MACRO found_changes() AS search_for_steps()")

    database.once_created["found_changes"] = register
