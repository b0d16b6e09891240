"""Where one run's time goes, as a part of a larger report."""

from warehouse.reports.document import Document
from warehouse.reports.profile import functions, rollup
from warehouse.reports.profile.choice import Choice, find_side, is_sampled
from warehouse.reports.profile.tables import Style
from warehouse.store.database import Database


def profile_summary(database: Database, run_id: str, top: int) -> Document:
    side, grouping = find_side(database, f"run_id={run_id}"), rollup.Grouping()
    style = Style(top, heading_level=2, with_shares=True)
    if is_sampled(database, side):
        return functions.functions_document(functions.functions(database, side, Choice(), grouping.sort), side, style)
    return rollup.rollup_document(rollup.roll_up(database, side, Choice(), grouping), side, grouping, style)
