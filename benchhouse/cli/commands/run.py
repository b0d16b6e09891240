from typing import Annotated

import typer

from benchhouse.cli.options import (
    BackendOption,
    DeviceOption,
    FormatOption,
    HomeOption,
    HostOption,
    SuiteArgument,
    TagOption,
    parse_tags,
)
from benchhouse.cli.terminal import show_report, tell
from warehouse.reports.document import Document
from warehouse.reports.output import Format


def command(
    suite: SuiteArgument = None,
    backend: BackendOption = None,
    ref: Annotated[str | None, typer.Option(help="Measure this commit, in a private checkout.")] = None,
    against: Annotated[
        str | None, typer.Option(metavar="REF", help="Measure this commit too, in turns, and compare.")
    ] = None,
    repeats: Annotated[
        int | None, typer.Option(min=1, help="Runs of each job. Default: 1, or 5 with --against.")
    ] = None,
    device: DeviceOption = None,
    host: HostOption = None,
    label: Annotated[str | None, typer.Option(help="A name to select the runs by.")] = None,
    tag: TagOption = None,
    fail_on_regression: Annotated[
        float | None,
        typer.Option(metavar="PCT", min=0, help="Exit 1 if a benchmark is this much slower, 2 if that cannot be told."),
    ] = None,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Build, run and land a suite, as a Prefect flow.

    Example: benchhouse run --backend rust --against main
    """
    from flows.commands import run
    from flows.planning.request import Request
    from flows.suite.loading import find_suite
    from warehouse.home import resolve_home

    request = Request(
        find_suite(suite),
        resolve_home(home),
        backends=tuple(backend or ()),
        ref=ref,
        against=against,
        repeats=repeats,
        device=device,
        host=host,
        label=label,
        tags=parse_tags(tag),
        fail_on_regression=fail_on_regression,
    )
    outcome = run(request)
    report = outcome.found
    document = Document([block for section in report.sections.values() for block in section.blocks])
    show_report(document, report.runs if (deltas := report.verdicts.deltas) is None else deltas, format)
    if (gate := report.verdicts.gate) and gate.exit_code:
        tell(f"The gate did not pass: {gate.reason}.")
    tell(f"{report.headline} The warehouse is {request.home}")
    raise typer.Exit(outcome.exit_code)
