"""Options that choose series, shared by the commands about history."""

from typing import Annotated

import typer

PATTERN_HELP = "Only benchmarks whose name holds this, or fits it with * and ?."

PatternArgument = Annotated[str | None, typer.Argument(metavar="[PATTERN]", help=PATTERN_HELP)]
SuiteOption = Annotated[str | None, typer.Option("--suite", help="Only this suite.")]
BackendOption = Annotated[str | None, typer.Option("--backend", help="Only this backend.")]
HostOption = Annotated[str | None, typer.Option("--host", help="Only this host.")]
MetricOption = Annotated[
    str | None, typer.Option("--metric", metavar="PATTERN", help="These metrics, or '*'. Default: the primary one.")
]
