"""A sweep as a report: each benchmark's settings, best first, and how they scale."""

from warehouse.reports.cases import setting_text
from warehouse.reports.document import Bullets, Document, Heading, filled_columns
from warehouse.reports.sweep.query import Sweep
from warehouse.reports.text import counted, percent, quantity, ratio
from warehouse.rows import Row, Rows

SETTINGS_SHOWN = 25
_STANDINGS = {"best": "best", "tied": "cannot be told from the best", "worse": "", "failed": "its command failed"}


def sweep_document(sweep: Sweep) -> Document:
    document = Document([Bullets([f"Warning: {warning}" for warning in sweep.warnings])] if sweep.warnings else [])
    for title, rows in sweep.by_benchmark().items():
        ranked = [row for row in rows if row["rank"]]
        shown = [row for row in ranked if row["rank"] <= SETTINGS_SHOWN or row["standing"] == "tied"]
        document.add(Heading(title), *([_ranking(shown)] if shown else []))
        if len(shown) < len(ranked):
            document.add(f"And {counted(len(ranked) - len(shown), 'more setting')}; --format csv has them all.")
        if sweep.by_param and (scaled := along_the_param(rows)):
            document.add(Heading(f"Scaling with {sweep.by_param}", 3), _scaling(scaled, sweep.by_param))
    return document


def along_the_param(rows: list[Row]) -> list[Row]:
    """The rows that have the param, line by line and in its order."""
    return sorted((row for row in rows if row["along"] is not None), key=lambda row: row["line_position"])


def _ranking(rows: list[Row]) -> Rows:
    return filled_columns(
        ("size", [setting_text(row["size"]) for row in rows]),
        ("rank", [str(row["rank"]) for row in rows]),
        ("setting", [setting_text(row["setting"]) or "default" for row in rows]),
        ("value", [quantity(row["value"], row["unit"]) for row in rows]),
        ("against the best", [percent(row["delta_pct"]) if row["rank"] > 1 else "" for row in rows]),
        ("95% interval", [_interval(row) for row in rows]),
        ("standing", [_STANDINGS[row["standing"]] for row in rows]),
    )


def _scaling(rows: list[Row], by_param: str) -> Rows:
    return filled_columns(
        ("with", [setting_text(row["others"]) for row in rows]),
        (by_param, [row["along"] for row in rows]),
        ("value", [quantity(row["value"], row["unit"]) for row in rows]),
        ("speedup", [f"{ratio(row['speedup'])}×" if row["speedup"] else "" for row in rows]),
        ("efficiency", [f"{row['efficiency_pct']:.0f}%" if row["efficiency_pct"] else "" for row in rows]),
    )


def _interval(row: Row) -> str:
    return "" if row["ci_low"] is None else f"{percent(row['ci_low'])} to {percent(row['ci_high'])}"
