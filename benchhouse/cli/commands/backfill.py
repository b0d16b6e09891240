from typing import Annotated

import typer

from benchhouse.cli.options import (
    BackendOption,
    BenchmarksOption,
    DeviceOption,
    FormatOption,
    HomeOption,
    HostOption,
    SuiteArgument,
)
from benchhouse.cli.terminal import show_report, tell
from warehouse.reports.output import Format


def command(
    commits: Annotated[str, typer.Argument(metavar="RANGE", help="A..B: the first-parent commits after A, up to B.")],
    suite: SuiteArgument = None,
    every: Annotated[int, typer.Option(min=1, metavar="N", help="Only every Nth commit, counted from B.")] = 1,
    most: Annotated[int | None, typer.Option("--max", min=1, metavar="N", help="Stop after N commits.")] = None,
    benchmark: BenchmarksOption = None,
    backend: BackendOption = None,
    repeats: Annotated[
        int | None, typer.Option(min=1, help="Runs of each job at each commit. Default: the key repeats, or 1.")
    ] = None,
    retry_failed: Annotated[bool, typer.Option("--retry-failed", help="Try commits again that failed before.")] = False,
    device: DeviceOption = None,
    host: HostOption = None,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Measure past commits that lack a run, coarse to fine. Give it again to go on where it stopped.

    Example: benchhouse backfill v1.4..main
    """
    from flows.commands import backfill
    from flows.planning.request import Request
    from flows.suite.loading import find_suite
    from warehouse.home import resolve_home
    from warehouse.reports.backfill import backfill_document, backfill_rows

    request = Request(
        find_suite(suite),
        resolve_home(home),
        "backfill",
        tuple(backend or ()),
        repeats=repeats,
        device=device,
        host=host,
        benchmarks=tuple(benchmark or ()),
    )
    outcome = backfill(request, commits, every=every, max_commits=most, retry_failed=retry_failed)
    show_report(backfill_document(outcome.found), backfill_rows(outcome.found), format)
    if format.is_for_programs:
        tell(outcome.found.headline)
    if outcome.found.measured:
        tell("`benchhouse investigate` looks for slowdowns among them, and `benchhouse history` shows them.")
    raise typer.Exit(outcome.exit_code)
