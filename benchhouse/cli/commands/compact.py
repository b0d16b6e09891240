from datetime import timedelta
from typing import Annotated

import typer

from benchhouse.cli.ages import parse_age
from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.terminal import progress, show_rows, tell, warn_if_absent
from warehouse.reports.output import Format
from warehouse.rows import Rows

COLUMNS = ("files_before", "files_after", "files_deleted", "bytes_freed")


def command(
    grace: Annotated[
        str | None,
        typer.Option(
            metavar="AGE",
            help="Keep replaced files this long, for readers that still use them. "
            "Default: 0; 7d while another benchhouse has the folder open; 1d in a bucket.",
        ),
    ] = None,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Merge small files, and delete the bytes of what was forgotten, pruned or replaced.

    Landing does both by itself from time to time.

    Example: benchhouse compact
    """
    from warehouse.store.cleanup import clean_up, grace_for_readers
    from warehouse.store.compaction import compact
    from warehouse.store.log import Snapshot

    waiting = parse_age(grace, "--grace") if grace is not None else None
    snapshot = Snapshot(home)
    warn_if_absent(snapshot)
    before = len(snapshot.active)
    with progress("Compacting", 1) as advance:
        compact(snapshot, advance)
    if waiting is None and snapshot.delta and (waiting := grace_for_readers(snapshot)):
        tell(f"Others may be reading, so replaced files stay for {waiting.days}d; --grace 0 deletes them now.")
    deleted = clean_up(snapshot, waiting or timedelta(0))
    snapshot.storage.release()
    show_rows(Rows(COLUMNS, [(before, len(snapshot.active), len(deleted), sum(deleted))]), format)
