from typing import Annotated

import typer

from benchhouse.cli.options import (
    BackendOption,
    BudgetOption,
    DeviceOption,
    FormatOption,
    HomeOption,
    HostOption,
    MaxRepeatsOption,
    SuiteArgument,
)
from benchhouse.cli.terminal import show_report, tell
from warehouse.reports.output import Format
from warehouse.settings import parse_settings


def command(
    good: Annotated[str, typer.Argument(help="A commit from before the step.")],
    bad: Annotated[str, typer.Argument(help="A commit from after it.")],
    benchmark: Annotated[str, typer.Option(metavar="PATTERN", help="A name, part of one, or one with * and ?.")],
    suite: SuiteArgument = None,
    param: Annotated[
        list[str] | None, typer.Option(metavar="K=V", help="Default: the params with the clearest change; repeatable.")
    ] = None,
    backend: BackendOption = None,
    max_repeats: MaxRepeatsOption = None,
    budget: BudgetOption = None,
    device: DeviceOption = None,
    host: HostOption = None,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Find the commit at which a benchmark changed. Exits 2 unless runs in turns with its parent confirm one.

    Example: benchhouse bisect v1.4 main --benchmark matmul/1024
    """
    from flows.commands import bisect
    from flows.planning.request import Request
    from flows.suite.config import duration
    from flows.suite.loading import find_suite
    from warehouse.home import resolve_home
    from warehouse.reports.bisection import bisection_document, bisection_rows

    request = Request(
        find_suite(suite),
        resolve_home(home),
        "bisect",
        tuple(backend or ()),
        device=device,
        host=host,
        max_repeats=max_repeats,
        budget=None if budget is None else duration(budget, "--budget"),
    )
    parse_settings(param, "--param")
    outcome = bisect(request, good, bad, benchmark, param or [])
    show_report(bisection_document(outcome.found), bisection_rows(outcome.found), format)
    if format.is_for_programs:
        tell(outcome.message)
    raise typer.Exit(outcome.exit_code)
