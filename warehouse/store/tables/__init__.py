"""The stored tables, as DuckDB column types.

All tables share one Delta log, so a column name has one type across them.
"""

from warehouse.store.tables import annotations, profiles, results, runs

FORMAT_VERSION = 1

TABLES: dict[str, dict[str, str]] = runs.TABLES | results.TABLES | profiles.TABLES | annotations.TABLES
