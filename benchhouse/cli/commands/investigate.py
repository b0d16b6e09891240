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


def command(
    suite: SuiteArgument = None,
    backend: BackendOption = None,
    max_repeats: MaxRepeatsOption = None,
    budget: BudgetOption = None,
    device: DeviceOption = None,
    host: HostOption = None,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Confirm and bisect the slowdowns that the newest runs suggest. Exits 1 if a confirmed one is open.

    Example: benchhouse investigate --budget 20m
    """
    from flows.commands import investigate
    from flows.planning.request import Request
    from flows.suite.config import duration
    from flows.suite.loading import find_suite
    from warehouse.home import resolve_home
    from warehouse.reports.findings import findings_document

    request = Request(
        find_suite(suite),
        resolve_home(home),
        "investigate",
        tuple(backend or ()),
        device=device,
        host=host,
        max_repeats=max_repeats,
        budget=None if budget is None else duration(budget, "--budget"),
    )
    outcome = investigate(request)
    show_report(findings_document(outcome.found), outcome.found, format)
    if format.is_for_programs or outcome.exit_code:
        tell(outcome.message)
    raise typer.Exit(1 if "confirmed" in outcome.found.column("status") else 2 if outcome.exit_code else 0)
