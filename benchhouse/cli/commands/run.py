from typing import Annotated

import typer

from benchhouse.cli.options import (
    BackendOption,
    BenchmarksOption,
    BudgetOption,
    DeviceOption,
    FormatOption,
    HomeOption,
    HostOption,
    MaxRepeatsOption,
    SuiteArgument,
    TagOption,
)
from benchhouse.cli.terminal import show_report, tell
from warehouse.reports.output import Format
from warehouse.settings import parse_settings


def command(
    suite: SuiteArgument = None,
    backend: BackendOption = None,
    ref: Annotated[str | None, typer.Option(help="Measure this commit, in a private checkout.")] = None,
    against: Annotated[
        str | None, typer.Option(metavar="REF", help="Measure this commit too, in turns, and compare.")
    ] = None,
    repeats: Annotated[
        int | None,
        typer.Option(
            min=1,
            help="Runs of each job. Default: the key repeats, or 1. With --against, as many as it takes "
            "within --max-repeats and --budget.",
        ),
    ] = None,
    max_repeats: MaxRepeatsOption = None,
    budget: BudgetOption = None,
    benchmark: BenchmarksOption = None,
    profile: Annotated[bool, typer.Option("--profile", help="Add each backend's profile pass.")] = False,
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
    from flows.suite.config import duration
    from flows.suite.loading import find_suite
    from warehouse.home import resolve_home
    from warehouse.reports.comparison.report import gate_line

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
        tags=parse_settings(tag, "--tag"),
        fail_on_regression=fail_on_regression,
        benchmarks=tuple(benchmark or ()),
        max_repeats=max_repeats,
        profile=profile,
        budget=None if budget is None else duration(budget, "--budget"),
    )
    outcome = run(request)
    report = outcome.found
    show_report(report.document(), report.runs if (deltas := report.verdicts.deltas) is None else deltas, format)
    tell(f"{report.headline} The warehouse is {request.home}")
    if gate := report.verdicts.gate:
        tell(gate_line(gate))
    raise typer.Exit(outcome.exit_code)
