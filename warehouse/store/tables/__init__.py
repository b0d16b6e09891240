"""The stored tables, as DuckDB column types.

All tables share one Delta log, so a column name has one type across them. A new format version only adds tables and
columns: a file that lacks a column reads as NULL there, so no stored file has to change.
"""

from warehouse.store.tables import annotations, commits, profiles, results, runs

FORMAT_VERSION = 2

# The tables whose every row belongs to a run, which `run_id` names.
RUN_TABLES: dict[str, dict[str, str]] = runs.TABLES | results.TABLES | profiles.TABLES | annotations.TABLES
TABLES = RUN_TABLES | commits.TABLES
