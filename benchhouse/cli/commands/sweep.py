from pathlib import Path
from typing import Annotated

import typer

from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.selecting import selector
from benchhouse.cli.terminal import show_report, tell, warn
from warehouse.reports.output import Format


def command(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A sweep: a run id, label, latest, KEY=VALUE or path.")],
    by: Annotated[
        str | None, typer.Option("--by", metavar="PARAM", help="Also show how each benchmark scales with this param.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option("--plot", metavar="FILE", help="Draw it into an .svg, .png or .pdf file.")
    ] = None,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Rank each benchmark's settings, and mark those that cannot be told from the best.

    Example: benchhouse sweep tiles.csv --by threads --plot threads.png
    """
    from benchhouse.cli.opening import in_step_with_git
    from warehouse.reports.sweep.query import query_sweep
    from warehouse.reports.sweep.report import sweep_document

    with in_step_with_git(home) as database:
        sweep = query_sweep(database, selector(run, database), by)
    show_report(sweep_document(sweep), sweep.rows, format)
    if format.is_for_programs:
        warn(*sweep.warnings)
    if plot:
        from warehouse.reports.files import write_file
        from warehouse.reports.sweep.figure import figure_file

        write_file(plot, figure_file(sweep, plot), database)
        tell(f"Wrote {plot}.")
