import re
from typing import TYPE_CHECKING, Annotated

import typer

from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.terminal import show_rows, tell
from warehouse.errors import InputError
from warehouse.reports.output import Format
from warehouse.reports.text import first_few
from warehouse.rows import Rows

if TYPE_CHECKING:
    from warehouse.store.database import Database

COLUMNS = ("run_id", "started_at", "suite", "backend", "label", "status")
CANDIDATES_SHOWN = 10


def command(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run id or its start, a label, or another selector.")],
    every_match: Annotated[bool, typer.Option("--all", help="Remove every run that matches, at any commit.")] = False,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Remove a run, and its logs from Prefect and the home's written dashboard.

    No query sees it from now on, and its bytes go at the next `compact`.

    Example: benchhouse forget 3fa9c1d2
    """
    from flows.orchestration.forgetting import forget_flow_runs
    from warehouse.home import dashboard_folder
    from warehouse.reports.dashboard.site import drop_forgotten_logs
    from warehouse.reports.runs import list_runs
    from warehouse.selectors import resolve_selector
    from warehouse.store.database import Database
    from warehouse.store.upkeep.removal import forget

    if re.search(r"=\s*(,|$)", run):
        raise InputError(f'"{run}" has a term with no value', remedy="Is a variable not set?")
    with Database(home) as database:
        runs = list_runs(database, resolve_selector(run, database, lambda path: _by_content(path, database)))
        run_ids = runs.column("run_id")
        if len(runs) > 1 and not every_match:
            raise InputError(
                f'"{run}" matches {len(runs)} runs: {first_few(run_ids, CANDIDATES_SHOWN)}',
                remedy="Name one of them, or add --all to forget them all.",
            )
        # First, since afterwards nothing would say which flow runs they were.
        forget_flow_runs(database.home, set(filter(None, runs.column("flow_run_id"))))
        forget(database, run_ids)
        database.snapshot.refresh()
        drop_forgotten_logs(database, dashboard_folder(database.home))
    show_rows(Rows(COLUMNS, [[row[column] for column in COLUMNS] for row in runs]), format)
    tell("Forgotten. `benchhouse compact` deletes the bytes.")


def _by_content(path: str, database: "Database") -> str:
    """A path stands for the runs that have its content, whatever their flags. Other commands would land it."""
    from warehouse.loading.landed import runs_with
    from warehouse.loading.opening import opened
    from warehouse.loading.sources import content_of

    with opened(path) as source:
        content = content_of(source)
    if not runs_with(database, content):
        remedy = "If it has changed since it landed, name the run by its id, or as source=PATH."
        raise InputError("no run has this content", source=source.name, remedy=remedy)
    return f"content_hash={content}"
