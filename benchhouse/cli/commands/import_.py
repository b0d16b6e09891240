from pathlib import Path
from typing import Annotated

import typer

from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.terminal import complain, progress, show_rows, tell
from warehouse.errors import InputError
from warehouse.reports.output import Format
from warehouse.reports.text import counted
from warehouse.rows import Rows

COLUMNS = ("run_id", "source", "is_new")


def command(
    exports: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files that `export` wrote.")],
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Land exported runs under their own ids. Runs that are here already are left as they are.

    Example: benchhouse import runs.zip
    """
    from warehouse.store.database import Database
    from warehouse.store.upkeep.transfer import import_runs

    rows, failed = [], False
    with Database(home) as database, progress("Importing", len(exports)) as advance:
        for done, export in enumerate(exports, 1):
            try:
                rows += [(run_id, str(export), is_new) for run_id, is_new in import_runs(database, export).items()]
            except InputError as error:
                complain(error)
                failed = True
            advance(done)
    if rows or format is not Format.TABLE:
        show_rows(Rows(COLUMNS, rows), format)
    if rows:
        new = sum(is_new for _, _, is_new in rows)
        tell(f"Imported {counted(new, 'run')}; {len(rows) - new} already here.")
    if failed:
        raise typer.Exit(InputError.exit_code)
