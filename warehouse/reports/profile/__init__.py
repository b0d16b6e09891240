"""Reports on op profiles."""

from warehouse.reports.document import Document
from warehouse.reports.profile.choice import Choice, find_side
from warehouse.reports.profile.comparison import compare, comparison_document
from warehouse.reports.profile.rollup import Grouping, roll_up, rollup_document
from warehouse.reports.profile.tables import Style
from warehouse.store.database import Database


def rollup_report(database: Database, selector: str, top: int = 20) -> Document:
    """The ops that take the most time in each run of a side. Empty if it has no ops."""
    side = find_side(database, selector)
    if not side.runs:
        return Document()
    groups = roll_up(database, side, Choice(), Grouping())
    return rollup_document(groups, side, Grouping(), Style(top, heading_level=2, with_shares=True))


def comparison_report(database: Database, a: str, b: str, top: int = 20) -> Document:
    """How the ops of two sides differ. Empty unless both have ops."""
    sides = find_side(database, a), find_side(database, b)
    if not all(side.runs for side in sides):
        return Document()
    return comparison_document(compare(database, *sides, Choice()), *sides, Style(top, heading_level=2))
