from typing import Annotated

import typer

from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.selecting import selector
from benchhouse.cli.terminal import show_rows, tell
from warehouse.reports.output import Format

SHOWN_TO_PEOPLE = 50


def command(
    only: Annotated[str | None, typer.Argument(metavar="[SELECTOR]", help="Only the runs that match.")] = None,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", min=0, help="The newest N. Default: 50 in a table, else all.")
    ] = None,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """List runs, newest first.

    Example: benchhouse runs backend=rust
    """
    from warehouse.reports.runs import list_runs, runs_table
    from warehouse.rows import Rows
    from warehouse.store.database import Database

    with Database(home) as database:
        runs = list_runs(database, selector(only, database) if only else None)
    if limit is None and format is Format.TABLE:
        limit = SHOWN_TO_PEOPLE
    shown = Rows(runs.columns, runs.values[:limit])
    if runs or format is not Format.TABLE:
        show_rows(shown if format.is_for_programs else runs_table(shown), format)
    if not runs:
        tell(f"No runs in {database.home}. Land some with `benchhouse run` or `benchhouse ingest`.")
    elif len(shown) < len(runs):
        tell(f"The newest {len(shown)} of {len(runs)} runs; --limit shows more.")
