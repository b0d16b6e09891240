from typing import Annotated

import typer

from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.selecting import selector
from benchhouse.cli.terminal import show_report
from warehouse.reports.output import Format


def command(
    run: Annotated[
        str,
        typer.Argument(metavar="RUN", help="llama-bench output: a path, - for stdin, a run id, label or KEY=VALUE."),
    ],
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show prompt and generation speed from llama-bench output, a row a configuration.

    Example: benchhouse summarize paste.md
    """
    from warehouse.reports.llama_bench import query_summary, summary_document
    from warehouse.store.database import Database

    with Database(home) as database:
        summary = query_summary(database, selector(run, database))
    show_report(summary_document(summary), summary, format)
