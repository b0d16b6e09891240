"""Diagnostics for inputs so large that every line could have one."""

from collections import Counter
from collections.abc import Iterator

import polars as pl

from warehouse.readers.records import Diagnostic

LISTED_OF_A_KIND = 1000


class CappedDiagnostics:
    """Lists the first of each kind of fault, and counts the rest."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._last: dict[str, str] = {}

    def one(self, diagnostic: Diagnostic) -> Iterator[Diagnostic]:
        """Its kind is what follows its last semicolon."""
        kind = diagnostic.message.rpartition(";")[2]
        self._counts[kind] += 1
        if self._counts[kind] <= LISTED_OF_A_KIND:
            self._last[kind] = diagnostic.message
            yield diagnostic

    def about(self, rows: pl.DataFrame, message: str, *values: pl.Expr) -> Iterator[Diagnostic]:
        """One for each row, at its `line`. The values fill the message's braces."""
        room = max(0, LISTED_OF_A_KIND - self._counts[message])
        self._counts[message] += len(rows)
        if room and len(rows):
            filled = pl.format(message, *(value.cast(pl.String).fill_null("") for value in values))
            for line, text in rows.head(room).select("line", filled.alias("message")).iter_rows():
                self._last[message] = text
                yield Diagnostic(text, line)

    def remainder(self) -> Iterator[Diagnostic]:
        for message, count in self._counts.items():
            if count > LISTED_OF_A_KIND:
                yield Diagnostic(f"{count - LISTED_OF_A_KIND} more like: {self._last[message]}")
