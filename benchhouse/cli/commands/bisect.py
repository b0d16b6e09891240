from typing import Annotated

import typer

from benchhouse.cli.options import (
    BackendOption,
    DeviceOption,
    FormatOption,
    HomeOption,
    HostOption,
    SuiteArgument,
    parse_tags,
)
from benchhouse.cli.terminal import show_report, tell
from warehouse.reports.output import Format


def command(
    good: Annotated[str, typer.Argument(help="A commit from before the step.")],
    bad: Annotated[str, typer.Argument(help="A commit from after it.")],
    benchmark: Annotated[str, typer.Option(metavar="NAME", help="As in the view `results`.")],
    suite: SuiteArgument = None,
    param: Annotated[
        list[str] | None, typer.Option(metavar="K=V", help="Default: the params with the clearest change; repeatable.")
    ] = None,
    backend: BackendOption = None,
    max_repeats: Annotated[int, typer.Option(min=3, help="The most runs to spend on one commit.")] = 10,
    device: DeviceOption = None,
    host: HostOption = None,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Find the commit at which a benchmark changed. Exits 2 if there is none.

    Example: benchhouse bisect v1.4 main --benchmark matmul/1024
    """
    from flows.commands import bisect
    from flows.planning.request import Request
    from flows.suite.loading import find_suite
    from warehouse.home import resolve_home
    from warehouse.reports.bisection import bisection_document, bisection_rows

    request = Request(find_suite(suite), resolve_home(home), "bisect", tuple(backend or ()), device=device, host=host)
    outcome = bisect(
        request, good, bad, benchmark=benchmark, params=parse_tags(param, "--param"), max_repeats=max_repeats
    )
    show_report(bisection_document(outcome.found), bisection_rows(outcome.found), format)
    if format.is_for_programs:
        tell(outcome.message)
    raise typer.Exit(outcome.exit_code)
