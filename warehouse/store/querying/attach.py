"""A script that gives any DuckDB the views."""

from warehouse.store.database import Database, aliases_variable, all_names, stored_view
from warehouse.store.querying import catalog
from warehouse.store.querying.project_sql import ProjectSql
from warehouse.store.tables import TABLES


def attach_script(database: Database) -> str:
    names = [name for name in catalog.in_dependency_order(all_names(), set()) if name in catalog.definitions()]
    project = ProjectSql(database)
    project.load_all()
    parts = [
        f"-- The warehouse as of commit {database.snapshot.version} of its log. Runs that land later are not in it,\n"
        "-- and its files may go a day after the next landing: `benchhouse sql --attach` writes it afresh.",
        "SET TimeZone = 'UTC';",
        aliases_variable(),
        *(stored_view(database.snapshot, table) for table in TABLES),
        *(catalog.definition(name).strip() for name in names),
        # On a line of its own, as a statement may end in a comment.
        *(f"{statement}\n;" for statement in project.definitions),
    ]
    return "\n\n".join(parts) + "\n"
