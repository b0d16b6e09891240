"""Lands synthetic measurements through the `table` format."""

from datetime import UTC, datetime, timedelta

import benchhouse


def land(folder, times, commits):
    """`times` has a row for each benchmark and a column for each run. Gives the new warehouse's home."""
    start = datetime(2025, 1, 1, tzinfo=UTC)
    lines = ["benchmark,value,unit,commit,time"]
    for run, commit in enumerate(commits):
        moment = (start + timedelta(hours=run)).isoformat()
        lines += [f"{number},{float(value)},s,{commit},{moment}" for number, value in enumerate(times[:, run])]
    table = folder / "synthetic.csv"
    table.write_text("\n".join(lines) + "\n")
    benchhouse.ingest(table, home=folder / "home")
    return folder / "home"


def print_table(rows):
    from warehouse.reports.output import Format, render
    from warehouse.rows import Rows

    print(render(Rows(list(rows[0]), [list(row.values()) for row in rows]), Format.MD))
