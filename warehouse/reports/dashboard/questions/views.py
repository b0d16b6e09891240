"""The views and their columns, which the console lists beside a query."""

from warehouse.reports.dashboard.asking import Answer, Asking
from warehouse.store.querying.column_docs import describe_view, list_views


def all_views(asking: Asking) -> Answer:
    return {"views": list(list_views())}


def columns(asking: Asking, view: str) -> Answer:
    return {"columns": list(describe_view(asking.database, view))}
