"""Makes the search for steps readable in SQL, as `found_steps` and the view `changes`."""

import json
from functools import lru_cache

import duckdb

from warehouse.store.database import Database


def provide_changes(database: Database) -> None:
    """Nothing is searched, or imported, until a query reads the steps."""
    snapshot = database.snapshot
    # The query that asks for steps keeps its own connection busy. This one connects when it is first needed.
    searching = Database(snapshot)
    searching.materialized = {"run_order"}

    @lru_cache(maxsize=4)
    def search(version: int, series_ids: str, only_primary: bool) -> str:
        from warehouse.analysis.kept_steps import steps_of

        return json.dumps(steps_of(searching, json.loads(series_ids), only_primary=only_primary))

    def register(connection: duckdb.DuckDBPyConnection) -> None:
        connection.create_function(
            "search_for_steps",
            lambda series_ids, only_primary: search(snapshot.version, series_ids, only_primary),
            ["VARCHAR", "BOOLEAN"],
            "VARCHAR",
            side_effects=True,
        )
        connection.execute(
            "CREATE OR REPLACE MACRO searched_steps(series_ids, only_primary)"
            " AS search_for_steps(coalesce(to_json(series_ids)::VARCHAR, 'null'), only_primary)"
        )

    database.once_created["searched_steps"] = register
