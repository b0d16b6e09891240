from typing import Annotated

import typer

from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.selecting import selector
from benchhouse.cli.terminal import IF_EMPTY, complain, progress, show_rows, tell, warn, warn_of_diagnostics
from warehouse.decoding import encoding_named
from warehouse.errors import InputError
from warehouse.reports.output import Format
from warehouse.rows import Rows

COLUMNS = ("run_id", "source", "format", "results_before", "results", "ops_before", "ops", "skipped")


def command(
    runs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[RUN]...", help="Run ids, labels or KEY=VALUE, at any commit. Default: every run."),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as cp1252. Default: the one that they were read in.")
    ] = None,
    unit: Annotated[
        str | None,
        typer.Option("--unit", metavar="UNIT", help="For a format that names none. Default: the one that was given."),
    ] = None,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Read the kept sources again with today's readers, and replace the runs' rows.

    Example: benchhouse reparse backend=rust
    """
    from warehouse.loading.reparse import NoSourceError, inputs_of, reparse_input
    from warehouse.store.database import Database

    encoding = encoding_named(encoding) if encoding else None
    rows, failed, without_source = [], False, []
    with Database(home) as database:
        inputs = inputs_of(database, [selector(run, database) for run in runs or []])
        with progress("Reparsing", len(inputs)) as advance:
            for done, input_id in enumerate(inputs, 1):
                try:
                    for run in reparse_input(database, input_id, encoding, unit):
                        warn_of_diagnostics(run.warnings)
                        rows.append([getattr(run, column) for column in COLUMNS])
                except NoSourceError as error:
                    without_source.append(error)
                except InputError as error:
                    complain(error)
                    failed = True
                advance(done)
    if runs and without_source and not rows:
        raise without_source[0]
    if without_source:
        warn(f"inputs that have no kept source and stay as they are: {len(without_source)}")
    if inputs or format is not Format.TABLE:
        show_rows(Rows(COLUMNS, rows), format)
    if not inputs:
        tell(f"There are no runs. {IF_EMPTY}")
    if failed:
        raise typer.Exit(InputError.exit_code)
