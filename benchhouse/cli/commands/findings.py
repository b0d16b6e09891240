from typing import Annotated

import typer

from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.series_options import SuiteOption
from benchhouse.cli.terminal import show_report, warn_if_absent
from warehouse.reports.output import Format


def command(
    suite: SuiteOption = None,
    everything: Annotated[bool, typer.Option("--all", help="Show dismissed, fixed and accepted ones too.")] = False,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """The morning report: each open slowdown, its commit, its cause, and how to reproduce it.

    Example: benchhouse findings --all
    """
    from benchhouse.cli.opening import in_step_with_git
    from warehouse.errors import InputError
    from warehouse.reports.findings import findings_document, query_findings

    with in_step_with_git(home) as database:
        warn_if_absent(database.snapshot)
        if suite and not database.query("FROM stored_runs WHERE suite = $1 LIMIT 1", suite):
            raise InputError(f"no run is of the suite {suite!r}", remedy="`benchhouse runs` lists them.")
        rows = query_findings(database, suite, everything=everything)
    show_report(findings_document(rows), rows, format)
