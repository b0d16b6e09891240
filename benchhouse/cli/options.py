"""Options that several commands share."""

from typing import Annotated

import typer

from warehouse.reports.output import Format

HomeOption = Annotated[
    str | None,
    typer.Option(
        "--home",
        metavar="DIR",
        help="The warehouse. Default: $BENCHHOUSE_HOME, else .benchhouse beside the nearest benchhouse.toml, "
        "else your data folder.",
    ),
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the rows.")]
MaxRepeatsOption = Annotated[
    int | None, typer.Option(min=1, help="The most pairs of runs that a comparison in turns takes. Default: 60.")
]
BudgetOption = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="The longest that it measures, such as 20m. Default: the key `budget`, or 1h."),
]
TagOption = Annotated[list[str] | None, typer.Option("--tag", metavar="K=V", help="A tag for the runs; repeatable.")]
SuiteArgument = Annotated[
    str | None, typer.Argument(metavar="[SUITE]", help="A benchhouse.toml or its folder. Default: the nearest.")
]
BackendOption = Annotated[
    list[str] | None, typer.Option("--backend", help="Only this backend and what it needs; repeatable.")
]
DeviceOption = Annotated[
    str | None, typer.Option("--device", help="Use this device, such as ascend:3, even if it is not idle.")
]
HostOption = Annotated[str | None, typer.Option("--host", help="The host name to file the runs under.")]
BenchmarksOption = Annotated[
    list[str] | None,
    typer.Option(metavar="PATTERN", help="Only these: part of a name, or a whole one with * and ?; repeatable."),
]
