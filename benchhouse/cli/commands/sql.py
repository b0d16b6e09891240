from typing import Annotated

import typer

from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.terminal import show_rows
from warehouse.reports.output import Format


def command(
    query: Annotated[str, typer.Argument(help="A query over the views.")],
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Run read-only SQL over all runs.

    Example: benchhouse sql "SELECT benchmark, value FROM results"
    """
    from warehouse.store.database import Database
    from warehouse.store.user_sql import run_user_sql

    with Database(home) as database:
        database.load_project_sql()
        show_rows(run_user_sql(database, query), format)
