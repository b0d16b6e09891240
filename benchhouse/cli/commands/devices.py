from typing import Annotated

import typer

from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.terminal import complain, show_rows, tell
from warehouse.reports.output import Format
from warehouse.rows import Rows

COLUMNS = ("kind", "id", "name", "state", "reason")


def command(
    idle_memory_pct: Annotated[
        float | None, typer.Option(min=0, max=100, help="More memory in use than this means busy. Default: 10.")
    ] = None,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """List the accelerators and phones that a benchmark started here could use.

    Example: benchhouse devices --format json
    """
    from flows.devices import ACCELERATORS
    from flows.devices.survey import survey

    devices, errors = survey(idle_memory_pct)
    if devices or format is not Format.TABLE:
        show_rows(Rows(COLUMNS, [[getattr(device, column) for column in COLUMNS] for device in devices]), format)
    for error in errors:
        complain(error)
    if errors:
        raise typer.Exit(1)
    if not devices:
        tell(f"Found no device of the kinds {', '.join(ACCELERATORS)}; *_VISIBLE_DEVICES may hide some.")
        tell("The CPU needs no listing.")
