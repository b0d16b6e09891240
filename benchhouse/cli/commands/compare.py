import math
from typing import Annotated

import typer

from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.selecting import selector
from benchhouse.cli.terminal import show_report, tell, warn
from warehouse.errors import InputError
from warehouse.reports.output import Format


def command(
    a: Annotated[str, typer.Argument(metavar="A", help="The baseline: a run id, label, latest~N, KEY=VALUE or path.")],
    b: Annotated[str, typer.Argument(metavar="B", help="What is judged against it.")],
    fail_on_regression: Annotated[
        float | None,
        typer.Option(
            "--fail-on-regression",
            metavar="PCT",
            help="Exit 1 if a benchmark is slower by PCT percent or a run of B failed; 2 if the evidence is too thin.",
        ),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Show every row and every metric.")] = False,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Say what got slower or faster from A to B, how sure that is, and which ops did it.

    Example: benchhouse compare ref=main latest --fail-on-regression 5
    """
    from benchhouse.cli.opening import in_step_with_git
    from warehouse.gate_rules import project_gate_rules
    from warehouse.reports.comparison.gate import Limits
    from warehouse.reports.comparison.query import compare
    from warehouse.reports.comparison.report import comparison_document, comparison_warnings, gate_line

    if fail_on_regression is not None and not 0 <= fail_on_regression < math.inf:
        raise InputError(f"--fail-on-regression {fail_on_regression:g} is no percentage", remedy="Give one such as 5.")
    limits = None if fail_on_regression is None else Limits(fail_on_regression, project_gate_rules())
    with in_step_with_git(home) as database:
        comparison = compare(
            database, selector(a, database), selector(b, database), limits, brief=not format.is_for_programs
        )
    document = comparison_document(comparison, title=f"{a} (A) against {b} (B)", everything=everything)
    show_report(document, comparison.deltas, format)
    if format is not Format.TABLE:
        warn(*comparison_warnings(comparison))
    if comparison.gate:
        if format is not Format.TABLE:
            tell(gate_line(comparison.gate))
        raise typer.Exit(comparison.gate.exit_code)
