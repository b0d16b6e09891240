from typing import Annotated

import typer

from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.terminal import IF_EMPTY, progress, show_rows, tell
from warehouse.errors import InputError
from warehouse.reports.output import Format
from warehouse.rows import Rows

COLUMNS = ("file", "problem", "repair", "run_ids")


def command(
    repair: Annotated[
        bool,
        typer.Option("--repair", help="Mend what can be mended, and set aside the rest. Stop other writers first."),
    ] = False,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Read the whole warehouse, and name each damaged file with the runs that it affects.

    The exit code is 1 if damage is found or, with --repair, if some is left.

    Example: benchhouse check --repair
    """
    from warehouse import checking
    from warehouse.home import resolve_home
    from warehouse.store.delta.log import Snapshot
    from warehouse.store.errors import DamageError

    with progress("Checking", 1) as advance:
        findings = (checking.repair if repair else checking.check)(home, advance)
    if not findings and not Snapshot(home).delta:
        raise InputError("there is no warehouse here", source=resolve_home(home), remedy=IF_EMPTY)
    if findings or format is not Format.TABLE:
        show_rows(Rows(COLUMNS, [[getattr(finding, column) for column in COLUMNS] for finding in findings]), format)
    if not findings:
        tell("No damage found.")
    elif not all(finding.repair for finding in findings):
        remedy = "Restore it from a backup." if repair else "`benchhouse check --repair` mends what it can."
        raise DamageError("the warehouse is damaged", source=resolve_home(home), remedy=remedy)
