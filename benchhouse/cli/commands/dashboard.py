from pathlib import Path
from typing import Annotated

import typer

from benchhouse.cli.options import HomeOption
from benchhouse.cli.terminal import progress, tell
from warehouse.errors import InputError


def command(
    serve: Annotated[
        bool, typer.Option("--serve", help="Answer each page from the warehouse, behind the login, until Ctrl-C.")
    ] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="With --serve. Default: 4201, or any if that is taken.")
    ] = None,
    bind: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="With --serve. Default: 127.0.0.1, for this machine only.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", metavar="DIR", help="The site's folder. Default: dashboard, in the home.")
    ] = None,
    prefect_url: Annotated[
        str | None, typer.Option("--prefect-url", metavar="URL", help="The Prefect UI that runs link to.")
    ] = None,
    logs: Annotated[
        bool,
        typer.Option("--logs/--no-logs", help="Write logs, error texts and skipped lines too. They may hold secrets."),
    ] = False,
    home: HomeOption = None,
) -> None:
    """Serve the dashboard, or write it as a site that works offline and print the path of its index.html.

    Example: benchhouse dashboard --serve
    """
    from benchhouse.cli.opening import in_step_with_git
    from warehouse.home import dashboard_folder, resolve_home
    from warehouse.own_outputs import note_own_output
    from warehouse.reports.dashboard.page import Settings, checked_url
    from warehouse.reports.dashboard.site import write_site

    if serve and out:
        raise InputError("--serve writes no site, so it takes no --out", remedy="Give one of them.")
    if not serve and (port is not None or bind):
        raise InputError("--port and --bind go with --serve", remedy="Add --serve.")
    settings = Settings(serve or logs, checked_url(prefect_url), _forges())
    if serve:
        from flows.lab.dashboard.server import serve_alone

        serve_alone(resolve_home(home), settings, bind, port, _announce)
        return
    folder = (out or dashboard_folder(home)).absolute()
    with in_step_with_git(home) as database, progress("Writing the dashboard", 1) as advance:
        index = write_site(database, folder, settings, advance)
    note_own_output(folder)
    print(index)
    tell(f"Open {index.as_uri()} in a browser.")


def _forges() -> dict[str, str | None]:
    from warehouse.commits.forges import commit_pages
    from warehouse.suite_file import project_keys

    suite = project_keys().get("name")
    return {suite: commit_pages(Path.cwd())} if isinstance(suite, str) else {}


def _announce(address: str, login: str) -> None:
    print(f"Dashboard:  {address}\nLog in with {login}", flush=True)
    tell("Serving. Ctrl-C stops.")
