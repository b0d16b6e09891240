from typing import Annotated

import typer

from benchhouse.cli.options import HomeOption
from benchhouse.cli.terminal import tell


def command(
    queue: Annotated[str, typer.Option(metavar="Q", help="Runs the backends whose `queue` is Q.")],
    suites: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SUITE]...",
            help="This host's copies of the suites. Default: the nearest, else the same path as on the server.",
        ),
    ] = None,
    home: HomeOption = None,
) -> None:
    """Run a Prefect worker for one lab host.

    Example: benchhouse worker --queue lab-3 --home s3://lab/benchhouse kernels/
    """
    from flows.commands import work
    from flows.suite.loading import find_suite
    from warehouse.home import project_folder, resolve_home

    files = [find_suite(suite) for suite in suites or filter(None, [project_folder()])]
    tell(f"Taking work from the queue {queue}, and landing it in {resolve_home(home)}. Ctrl-C stops.")
    work(queue, files, resolve_home(home))
