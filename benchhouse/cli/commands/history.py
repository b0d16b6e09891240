from typing import Annotated

import typer

from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.series_options import BackendOption, HostOption, MetricOption, PatternArgument, SuiteOption
from benchhouse.cli.terminal import show_report, show_rows, tell
from warehouse.reports.output import Format
from warehouse.rows import Rows

RUNS_IN_A_SPARKLINE = 40


def command(
    pattern: PatternArgument = None,
    suite: SuiteOption = None,
    backend: BackendOption = None,
    host: HostOption = None,
    metric: MetricOption = None,
    limit: Annotated[
        int | None,
        typer.Option(
            "--limit", "-n", min=1, max=100_000, help="Each series' newest N runs. Default: 40 in a table, else all."
        ),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Show commits that were never merged too.")] = False,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Show how each benchmark has moved, in commit order.

    Example: benchhouse history 'mlp*' --backend rust
    """
    from benchhouse.cli.opening import in_step_with_git
    from warehouse.analysis.series import SeriesChoice, choose_series
    from warehouse.reports.history import drop_unmerged, history_document, history_rows

    with in_step_with_git(home) as database:
        choose_series(database, SeriesChoice(pattern, suite, backend, host, metric))
        unmerged = 0 if everything else drop_unmerged(database)
        if format.is_for_programs:
            show_rows(history_rows(database, limit), format)
        elif (document := history_document(database, limit or RUNS_IN_A_SPARKLINE)).blocks:
            show_report(document, Rows([], []), format)
        else:
            tell(f"No results in {database.home}. Land some with `benchhouse run` or `benchhouse ingest`.")
    if unmerged:
        tell(f"Runs of commits that the baseline branch does not hold: {unmerged}. --all shows them.")
