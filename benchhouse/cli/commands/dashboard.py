from pathlib import Path
from typing import Annotated

import typer

from benchhouse.cli.options import HomeOption
from benchhouse.cli.terminal import progress, tell


def command(
    out: Annotated[
        Path | None, typer.Option("--out", metavar="DIR", help="The site's folder. Default: dashboard, in the home.")
    ] = None,
    prefect_url: Annotated[
        str | None, typer.Option("--prefect-url", metavar="URL", help="The Prefect UI that runs link to.")
    ] = None,
    logs: Annotated[
        bool,
        typer.Option("--logs/--no-logs", help="Put in logs, error texts and skipped lines. They may hold secrets."),
    ] = False,
    home: HomeOption = None,
) -> None:
    """Write the dashboard, a static site that works offline, and print the path of its index.html.

    Example: benchhouse dashboard --out site
    """
    from benchhouse.cli.opening import in_step_with_git
    from warehouse.home import dashboard_folder
    from warehouse.own_outputs import note_own_output
    from warehouse.reports.dashboard import build_site

    folder = (out or dashboard_folder(home)).absolute()
    with in_step_with_git(home) as database, progress("Writing the dashboard", 1) as advance:
        index = build_site(database, folder, prefect_url=prefect_url, logs=logs, on_progress=advance)
    note_own_output(folder)
    print(index)
    tell(f"Open {index.as_uri()} in a browser.")
