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
    no_logs: Annotated[
        bool, typer.Option("--no-logs", help="Leave out logs, error texts and skipped lines, which may hold secrets.")
    ] = False,
    home: HomeOption = None,
) -> None:
    """Write the dashboard, a static site that works offline, and print the path of its index.html.

    Example: benchhouse dashboard --out site --no-logs
    """
    from warehouse.home import dashboard_folder
    from warehouse.reports.dashboard import build_site
    from warehouse.store.database import Database

    folder = (out or dashboard_folder(home)).absolute()
    with Database(home) as database, progress("Writing the dashboard", 1) as advance:
        index = build_site(database, folder, prefect_url=prefect_url, logs=not no_logs, on_progress=advance)
    print(index)
    tell(f"Open {index.as_uri()} in a browser.")
    if out and not no_logs:
        tell("The site holds the runs' logs. Before you publish it, write it again with --no-logs or read them.")
