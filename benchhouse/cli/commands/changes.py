from typing import Annotated

import typer

from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.series_options import BackendOption, HostOption, MetricOption, PatternArgument, SuiteOption
from benchhouse.cli.terminal import progress, show_report, tell
from warehouse.reports.output import Format
from warehouse.rows import Rows


def command(
    pattern: PatternArgument = None,
    suite: SuiteOption = None,
    backend: BackendOption = None,
    host: HostOption = None,
    metric: MetricOption = None,
    everything: Annotated[bool, typer.Option("--all", help="Show accepted steps too.")] = False,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Find the commits at which benchmarks stepped up or down, newest first.

    Example: benchhouse changes --suite kernels
    """
    from benchhouse.cli.opening import in_step_with_git
    from warehouse.analysis.changes import find_changes, searched_note
    from warehouse.analysis.series import SeriesChoice
    from warehouse.reports.changes import changes_document

    with in_step_with_git(home) as database, progress("Searching for steps", 1) as advance:
        found = find_changes(database, SeriesChoice(pattern, suite, backend, host, metric), advance)
        searched = searched_note(database)
    shown = Rows(found.columns, [list(step.values()) for step in found if everything or not step["is_accepted"]])
    show_report(changes_document(shown), shown, format)
    hidden = f" --all also shows {len(found) - len(shown)} accepted." if len(shown) < len(found) else ""
    tell(f"Steps: {len(shown)}. {searched}{hidden}")
