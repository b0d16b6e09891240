from typing import TYPE_CHECKING, Annotated

import typer

from benchhouse.cli.options import HomeOption
from benchhouse.cli.terminal import tell

if TYPE_CHECKING:
    from flows.orchestration.prefect_server import Server


def command(
    suites: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SUITE]...", help="Suite files or their folders. Default: the nearest."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 4200,
    bind: Annotated[str, typer.Option(metavar="ADDRESS", help="Another address lets other machines in.")] = "127.0.0.1",
    parallel: Annotated[int, typer.Option(min=1, help="Flow runs at once; measurements still take turns.")] = 1,
    home: HomeOption = None,
) -> None:
    """Start the Prefect server and UI, with the suites deployed and scheduled, and serve the dashboard.

    Example: benchhouse serve kernels/ models/ --port 4200
    """
    from flows.commands import serve
    from flows.suite.loading import find_suite
    from warehouse.home import resolve_home

    files = [find_suite(suite) for suite in suites] if suites else [find_suite(None)]
    warehouse = resolve_home(home)

    def announce(server: "Server", dashboard: str, login: str) -> None:
        lines = [f"Suite:      {file}" for file in files] + [f"Warehouse:  {warehouse}", f"Dashboard:  {dashboard}"]
        if server.login:
            lines += [f"Prefect UI: {server.ui_url}/v2/", f"Log in with {server.login}"]
        else:
            lines += [f"Prefect:    {server.api_url}, from PREFECT_API_URL", f"Log in to the dashboard with {login}"]
        print("\n".join(lines), flush=True)
        tell("Serving. Ctrl-C stops.")

    serve(files, warehouse, bind, port, parallel, announce)
