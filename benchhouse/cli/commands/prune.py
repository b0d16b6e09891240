from typing import Annotated

import typer

from benchhouse.cli.ages import parse_age
from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.terminal import progress, show_rows, tell, warn_if_absent
from warehouse.errors import InputError
from warehouse.reports.output import Format


def command(
    older_than: Annotated[str, typer.Option(metavar="AGE", help="Runs that started longer ago: 12h, 90d, 6w, 2y.")],
    only: Annotated[
        list[str] | None, typer.Option(metavar="TABLE", help="ops, spans or sources; repeatable. Default: all three.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count what would go, and drop nothing.")] = False,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Drop the raw ops, spans, kept sources and logs of old runs. Their results and op rollups stay.

    Example: benchhouse prune --older-than 90d
    """
    from warehouse.store.database import Database
    from warehouse.store.upkeep.removal import RAW_TABLES, prune

    age = parse_age(older_than, "--older-than")
    if unknown := set(only or ()) - set(RAW_TABLES):
        raise InputError(f"{min(unknown)!r} cannot be pruned", remedy=f"--only takes {', '.join(RAW_TABLES)}.")
    with Database(home) as database, progress("Pruning", None):
        warn_if_absent(database.snapshot)
        pruned = prune(database, age, only or RAW_TABLES, dry_run=dry_run)
    show_rows(pruned, format)
    if any(pruned.column("rows")):
        tell("Nothing was dropped: this was a dry run." if dry_run else "`benchhouse compact` frees the space.")
