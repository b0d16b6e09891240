"""Results go to stdout; progress, warnings and errors to stderr."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from warehouse.errors import BenchhouseError
from warehouse.reports.document import Document
from warehouse.reports.output import Format, render
from warehouse.reports.text import first_warnings, printable
from warehouse.rows import Rows

if TYPE_CHECKING:
    from warehouse.store.delta.log import Snapshot

IF_EMPTY = "Check --home, or land runs with `benchhouse run` or `benchhouse ingest`."


def show_rows(rows: Rows, format: Format) -> None:
    text = render(rows, format)
    # CSV keeps control characters, which must not reach a terminal.
    print(printable(text, keep_newlines=True) if sys.stdout.isatty() else text, end="", flush=True)


def show_report(document: Document, rows: Rows, format: Format) -> None:
    """People get the whole report; programs get the rows behind it."""
    if format.is_for_programs:
        show_rows(rows, format)
    else:
        print(document.markdown() if format is Format.MD else document.terminal(), end="", flush=True)


def tell(text: str) -> None:
    print(printable(text, keep_newlines=True), file=sys.stderr, flush=True)


def warn(*warnings: str) -> None:
    for warning in warnings:
        tell(f"warning: {warning}")


def warn_of_diagnostics(warnings: Sequence[str]) -> None:
    warn(*first_warnings(warnings))


def warn_if_absent(snapshot: "Snapshot") -> None:
    """A mistyped home must not pass for a warehouse with nothing in it."""
    if not snapshot.delta:
        warn(f"{snapshot.home}: there is no warehouse here yet")


def complain(error: BenchhouseError) -> None:
    tell(f"error: {error}")


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """A bar on a terminal, nothing otherwise. Call the yielded function with how much is done."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(printable(description)), total=total)
        yield lambda done: bar.update(task, completed=done)
