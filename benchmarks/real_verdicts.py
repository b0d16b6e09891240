"""`benchhouse compare` on real runs of unchanged code, where every verdict is false, and with one benchmark slowed.

    python benchmarks/real_verdicts.py HISTORIES

HISTORIES holds:
- aa.csv.gz, with the columns benchmark, value, unit and label. A label is GROUP/RUN.
- aa_cases.csv, with the columns source, mode, group, history, a and b. The last three list runs of the group.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from datetime import date, timedelta
from pathlib import Path

import polars as pl
from simulated_history import print_table

import benchhouse
from warehouse.store.database import Database

FACTOR = 3


def runs_of(case, results):
    """The case as a table, with a run a day."""
    order = [(side, run) for side in ("history", "a", "b") for run in (case[side] or "").split()]
    return pl.concat(
        results.filter(label=f"{case['group']}/{run}").select(
            "benchmark",
            "value",
            "unit",
            commit=pl.lit(f"earlier-{day}" if side == "history" else side),
            label=pl.lit(side),
            time=date(2020, 1, 1) + timedelta(days=day),
        )
        for day, (side, run) in enumerate(order)
    )


def compared(table):
    with tempfile.TemporaryDirectory() as folder:
        table.write_csv(path := Path(folder, "runs.csv"))
        benchhouse.ingest(path, home=(home := Path(folder, "home")))
        with Database(home) as database:
            return list(database.query("FROM ab_delta('label=a', 'label=b')"))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("histories", type=Path)
    folder = parser.parse_args().histories
    results, totals = pl.read_csv(folder / "aa.csv.gz"), defaultdict(Counter)
    for number, case in enumerate(pl.read_csv(folder / "aa_cases.csv").iter_rows(named=True)):
        table = runs_of(case, results)
        rows = compared(table)
        slowed = rows[number % len(rows)]["benchmark"]
        factor = pl.when(benchmark=slowed, label="b").then(FACTOR).otherwise(1)
        planted = compared(table.with_columns(pl.col("value") * factor))
        totals[case["source"], case["mode"]].update(
            {
                "comparisons": 1,
                "benchmarks": len(rows),
                "false verdicts": sum(row["verdict"] in ("slower", "faster") for row in rows),
                "10% threshold": sum(abs(row["delta_pct"]) >= 10 for row in rows),
                "slowed one found": sum(row["benchmark"] == slowed and row["verdict"] == "slower" for row in planted),
            }
        )
    print_table([{"source": source, "runs": mode, **counts} for (source, mode), counts in totals.items()])


if __name__ == "__main__":
    main()
