from pathlib import Path
from typing import Annotated

import typer

from benchhouse.cli.options import HomeOption
from benchhouse.cli.selecting import selector
from benchhouse.cli.terminal import IF_EMPTY, progress, tell
from warehouse.errors import InputError


def command(
    output: Annotated[Path, typer.Option("--output", "--out", "-o", metavar="FILE", help="The zip file to write.")],
    selectors: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SELECTOR]...", help="Every run that matches one, at any commit. Default: all runs."),
    ] = None,
    home: HomeOption = None,
) -> None:
    """Write runs to one file, with all that belongs to them, for `import` to land in another warehouse.

    Example: benchhouse export latest --output runs.zip
    """
    from warehouse.reports.files import replacing
    from warehouse.reports.runs import list_runs
    from warehouse.reports.text import counted
    from warehouse.store.database import Database
    from warehouse.store.upkeep.transfer import export_runs

    with Database(home) as database:
        chosen = [selector(text, database) for text in selectors] if selectors else [None]
        run_ids = {run_id for one in chosen for run_id in list_runs(database, one).column("run_id")}
        if not run_ids:
            raise InputError("there are no runs to export", source=database.home, remedy=IF_EMPTY)
        with progress("Exporting", None), replacing(output, database) as path:
            export_runs(database, run_ids, path)
    tell(f"Wrote {counted(len(run_ids), 'run')} to {output}.")
