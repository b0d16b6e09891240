from pathlib import Path
from typing import Annotated

import typer

from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.series_options import PATTERN_HELP, BackendOption, HostOption, MetricOption, SuiteOption
from benchhouse.cli.terminal import show_report, tell
from warehouse.git import find_commit
from warehouse.reports.output import Format


def command(
    commit: Annotated[str, typer.Argument(help="The first commit or run that has the change, or a finding's id.")],
    note: Annotated[str | None, typer.Option("--note", "-m", help="Why the step is intended.")] = None,
    benchmark: Annotated[str | None, typer.Option("--benchmark", metavar="PATTERN", help=PATTERN_HELP)] = None,
    suite: SuiteOption = None,
    backend: BackendOption = None,
    host: HostOption = None,
    metric: MetricOption = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take the acceptance back.")] = False,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Mark the changes at a commit as intended, so that they neither alert nor fail a gate.

    Example: benchhouse accept 3f2a91c --note "Bounds checks are worth it"
    """
    from benchhouse.cli.opening import in_step_with_git
    from warehouse.analysis.acceptance import decide
    from warehouse.analysis.series import SeriesChoice
    from warehouse.reports.changes import changes_document
    from warehouse.reports.text import counted

    known = find_commit(Path.cwd(), commit)
    choice = SeriesChoice(benchmark, suite, backend, host, metric)
    with in_step_with_git(home) as database:
        steps = decide(database, choice, [commit, known.sha] if known else [commit], note, is_accepted=not undo)
    show_report(changes_document(steps), steps, format)
    tell(f"{counted(len(steps), 'change')} {'will alert again' if undo else 'accepted'}.")
