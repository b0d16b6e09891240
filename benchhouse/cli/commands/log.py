import sys
from typing import Annotated

import typer

from benchhouse.cli.options import HomeOption
from benchhouse.cli.selecting import selector
from benchhouse.cli.terminal import tell


def command(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run id, or any selector.")], home: HomeOption = None
) -> None:
    """Print what the build and the run printed, for failed runs too.

    Example: benchhouse log latest,backend=rust
    """
    from warehouse.reports.runs import kept_logs
    from warehouse.reports.text import readable
    from warehouse.store.database import Database

    with Database(home) as database:
        for title, pieces in kept_logs(database, selector(run, database)):
            tell(f"==> {title}")
            for piece in pieces:
                sys.stdout.buffer.write(f"{readable(piece)}\n".encode() if sys.stdout.isatty() else piece)
            sys.stdout.buffer.flush()
