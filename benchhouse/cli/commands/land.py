from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from benchhouse.cli.options import HomeOption
from benchhouse.cli.terminal import tell, warn_of_diagnostics


def command(
    folder: Annotated[Path, typer.Argument(help="The folder that the flow's message names.")], home: HomeOption = None
) -> None:
    """Land a run that a flow measured but could not land.

    Example: benchhouse land .benchhouse/pending/4f9c2a7d1e0b8c36
    """
    from flows.measuring.pending import Parsed, Pending
    from warehouse.home import resolve_home
    from warehouse.store.landing import Landing

    pending = Pending.load(folder)
    parsed = Parsed(pending, pending.latest, partial(Landing, resolve_home(home)))
    parsed.land()
    warn_of_diagnostics([*parsed.warnings, *map(str, parsed.errors.values())])
    for run in parsed.runs:
        tell(f"Landed run {run.run_id} ({run.backend}, {run.status}).")
