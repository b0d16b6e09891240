"""Chooses series from the history."""

from dataclasses import astuple, dataclass

from warehouse.errors import InputError
from warehouse.store.database import Database


@dataclass(frozen=True)
class SeriesChoice:
    """Picks series by part of a name, or a whole name with * and ?. No `metric` means the primary one."""

    pattern: str | None = None
    suite: str | None = None
    backend: str | None = None
    host: str | None = None
    metric: str | None = None


def choose_series(database: Database, choice: SeriesChoice, *, may_be_empty: bool = False) -> None:
    """Puts their rows of `history` in the temporary table `chosen`. A choice that matches nothing is an error."""
    created = database.query(
        "CREATE OR REPLACE TEMP TABLE chosen AS FROM chosen_history($1::TEXT, $2::TEXT, $3::TEXT, $4::TEXT, $5::TEXT)",
        *astuple(choice),
    )
    if not created.values[0][0] and choice != SeriesChoice() and not may_be_empty:
        asked = ", ".join(f'{name} "{value}"' for name, value in vars(choice).items() if value is not None)
        raise InputError(f"no series matches {asked}", remedy="`benchhouse history` lists the series.")
