import weakref
from typing import TYPE_CHECKING

from warehouse.home import Home

if TYPE_CHECKING:
    import duckdb


def connect(home: Home = None) -> "duckdb.DuckDBPyConnection":
    """A DuckDB connection with every view, over the runs that have landed by now."""
    from warehouse.analysis.changes_view import provide_changes
    from warehouse.store.database import Database
    from warehouse.store.querying.project_sql import ProjectSql

    database = Database(home)
    provide_changes(database)
    database.create_all_views()
    ProjectSql(database).load_all()
    # For as long as the connection lives, clean-ups know that its files are being read.
    weakref.finalize(database.connection, database.snapshot.storage.release)
    return database.connection
