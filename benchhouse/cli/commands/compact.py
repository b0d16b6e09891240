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
            "Default: 1d; 7d while another benchhouse has the folder open.",
        ),
    ] = None,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Merge small files, and delete the bytes of what was forgotten or pruned.

    Landing does both by itself from time to time.

    Example: benchhouse compact
    """
    from warehouse.store.delta.log import Snapshot
    from warehouse.store.upkeep.cleanup import clean_up, grace_for_readers, is_open_elsewhere
    from warehouse.store.upkeep.compaction import compact
    from warehouse.store.upkeep.erasure import erase_removed_rows

    chosen = parse_age(grace, "--grace") if grace is not None else None
    snapshot = Snapshot(home)
    warn_if_absent(snapshot)
    before = len(snapshot.active)
    waiting = grace_for_readers(snapshot) if chosen is None else chosen
    # Space is freed first, since merging needs some.
    deleted = clean_up(snapshot, waiting)
    erased = []
    if snapshot.delta and chosen is None:
        if snapshot.storage.is_local and not is_open_elsewhere(snapshot):
            erased = erase_removed_rows(snapshot)
        else:
            tell(f"Others may be reading, so replaced files stay for {waiting.days}d; --grace 0 deletes them now.")
    with progress("Compacting", 1) as advance:
        compact(snapshot, advance)
    deleted += clean_up(snapshot, waiting)
    snapshot.storage.release()
    show_rows(Rows(COLUMNS, [(before, len(snapshot.active), len(deleted), sum(deleted) + sum(erased))]), format)
