from typing import TYPE_CHECKING

from warehouse.home import Home

if TYPE_CHECKING:
    import duckdb


def connect(home: Home = None) -> "duckdb.DuckDBPyConnection":
    """A DuckDB connection with every view, over the runs that have landed by now."""
    from warehouse.store.database import Database

    database = Database(home)
    database.create_all_views()
    database.load_project_sql()
    return database.connection
