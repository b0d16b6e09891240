from datetime import timedelta
from typing import Annotated

import typer

from benchhouse.cli.ages import parse_age
from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.terminal import progress, show_rows, tell
from warehouse.reports.output import Format
from warehouse.rows import Rows

COLUMNS = ("files_before", "files_after", "files_deleted", "bytes_freed")


def command(
    grace: Annotated[
        str | None,
        typer.Option(
            metavar="AGE",
            help="Keep replaced files this long, for readers that still use them. "
            "Default: 0, or 1d while another benchhouse has the warehouse open and in a bucket.",
        ),
    ] = None,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Merge small files, and delete the bytes of what was forgotten, pruned or replaced.

    Landing does both by itself from time to time.

    Example: benchhouse compact
    """
    from warehouse.store.cleanup import GRACE, clean_up
    from warehouse.store.compaction import compact
    from warehouse.store.log import Snapshot

    waiting = parse_age(grace, "--grace") if grace is not None else None
    snapshot = Snapshot(home)
    before = len(snapshot.active)
    with progress("Compacting", 1) as advance:
        compact(snapshot, advance)
    if waiting is None and snapshot.delta and snapshot.storage.has_other_readers():
        waiting = GRACE
        tell("Others may be reading, so files replaced in the last day stay; --grace 0 deletes them now.")
    deleted = clean_up(snapshot, waiting or timedelta(0))
    snapshot.storage.release()
    show_rows(Rows(COLUMNS, [(before, len(snapshot.active), len(deleted), sum(deleted))]), format)
