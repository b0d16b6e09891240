import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from benchhouse.cli.options import HomeOption
from benchhouse.cli.selecting import selector
from benchhouse.cli.terminal import show_report, tell, warn
from warehouse.errors import InputError
from warehouse.reports.document import Code, Document
from warehouse.reports.output import Format
from warehouse.reports.profile import comparison, enclosing, functions, rollup, timeline
from warehouse.reports.profile.choice import (
    Choice,
    checked_side,
    is_sampled,
    require_functions,
    require_layers,
    require_same_kind,
)
from warehouse.reports.profile.flame import write_flame
from warehouse.reports.profile.history import history_document, op_history
from warehouse.reports.profile.perfetto import write_trace
from warehouse.reports.profile.rollup import Grain, Grouping, Sort
from warehouse.reports.profile.tables import Style, piped
from warehouse.reports.profile.timeline import Timeline
from warehouse.rows import Rows
from warehouse.store.database import Database

SHOWN_TO_PEOPLE = 100
PMU_COUNTERS = 8
# The grains that enclose ops, each with the check that a profile has them.
_ENCLOSING = {Grain.LAYER: require_layers, Grain.FUNCTION: require_functions}


class Command(TyperCommand):
    """Typer has no option whose value is optional, so a bare --timeline gets its value here."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        following = [*args[1:], ""]
        is_bare = [word == "--timeline" and after not in set(Timeline) for word, after in zip(args, following)]  # noqa: B905
        return super().parse_args(
            ctx, ["--timeline=summary" if bare else word for word, bare in zip(args, is_bare, strict=True)]
        )


def command(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A log or trace, - for stdin, or a selector.")],
    top: Annotated[
        int | None, typer.Option("--top", "-n", min=0, help="Rows of each table. Default: 100; all in CSV and JSON.")
    ] = None,
    sort: Annotated[Sort, typer.Option(help="The column to sort by.")] = Sort.TOT_USEC,
    by: Annotated[Grain, typer.Option(help="What one row sums up.")] = Grain.SHAPE,
    stats: Annotated[bool, typer.Option("--stats", help="Add the share of the total, p50, p95 and p99.")] = False,
    pmu_index: Annotated[int | None, typer.Option(min=0, max=PMU_COUNTERS - 1, help="Show this PMU counter.")] = None,
    pmu_name: Annotated[str | None, typer.Option(help="What to call that counter.")] = None,
    width: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN:N", help="A column's width, as in dims:60; 0 hides it.")
    ] = None,
    pattern: Annotated[
        str | None, typer.Option("--filter", metavar="REGEX", help="Only ops whose log line has a match.")
    ] = None,
    device: Annotated[
        str | None, typer.Option(help="Only these, as in HTP0,HTP1:0; or split, for a report on each.")
    ] = None,
    head: Annotated[
        int | None, typer.Option(min=0, max=2**62, metavar="N", help="Only each device's first N ops.")
    ] = None,
    tail: Annotated[
        int | None, typer.Option(min=0, max=2**62, metavar="N", help="Only each device's last N ops.")
    ] = None,
    kind: Annotated[
        Timeline | None, typer.Option("--timeline", help="Each thread's busy time (the default), or its idle gaps.")
    ] = None,
    bubble_threshold: Annotated[
        int, typer.Option(min=0, max=2**62, metavar="CYCLES", help="The shortest gap that is a bubble.")
    ] = 10_000,
    other: Annotated[
        str | None, typer.Option("--compare", metavar="RUN", help="Compare with this run, B; the first is A.")
    ] = None,
    min_delta: Annotated[float, typer.Option(metavar="PCT", help="With --compare, hide smaller changes.")] = 0,
    history: Annotated[str | None, typer.Option(metavar="OP", help="This op in every run that is like RUN.")] = None,
    perfetto: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a trace for ui.perfetto.dev.")] = None,
    flame: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw a flame graph as SVG; of the change, with --compare.")
    ] = None,
    format: Annotated[
        Format | None, typer.Option("--format", help="Default: table on a terminal, else markdown tables.")
    ] = None,
    home: HomeOption = None,
) -> None:
    """Show where the time goes in a profile, by op, layer or function.

    Example: benchhouse profile before.log --compare after.log --min-delta 2
    """
    by_device = device == "split"
    devices = [name.strip() for name in device.split(",")] if device and not by_device else None
    choice = Choice(devices, pattern or None, head, tail)
    grouping = Grouping(by, sort, by_device, stats, pmu_index, pmu_name)
    reports = {"--timeline": kind, "--history": history, "--perfetto": perfetto, "--flame": flame}
    _check_flags(choice, grouping, reports | {"--compare": None if flame else other})
    for flag, output in (("--perfetto", perfetto), ("--flame", flame)):
        if output and output.resolve() in (Path(run).resolve(), Path(other or run).resolve()):
            raise InputError(f"{flag} would overwrite the profile", source=str(output), remedy="Name another file.")
    if format is None and sys.stdout.isatty():
        format = Format.TABLE
    style = Style(SHOWN_TO_PEOPLE if top is None else top, _widths(width or []), with_shares=format is Format.TABLE)

    with Database(home) as database:
        selectors = {text: selector(text, database) for text in dict.fromkeys([run, other or run])}
        sides = {text: checked_side(database, chosen, text, choice) for text, chosen in selectors.items()}
        side = sides[run]
        for_programs = format is not None and format.is_for_programs
        if other and by is not Grain.FUNCTION:
            require_same_kind(database, side, sides[other])
        if by in _ENCLOSING:
            for each in sides.values():
                _ENCLOSING[by](database, each)
        elif is_sampled(database, side):
            if perfetto or kind:
                raise InputError("sampled stacks have no timeline", source=run, remedy="Draw them with --flame FILE.")
            by = Grain.FUNCTION if by is Grain.SHAPE else by
        if perfetto:
            tell(f"Wrote {write_trace(database, side, choice, perfetto)} events to {perfetto}.")
            return
        if flame:
            write_flame(database, side, sides[other] if other else None, choice, flame)
            tell(f"Wrote {flame}.")
            return
        if other and by in _ENCLOSING:
            if choice != Choice():
                raise InputError(
                    f"a comparison by {by} covers whole profiles",
                    remedy="Leave out --filter, --device, --head and --tail.",
                )
            found = enclosing.compare_enclosing(database, side, sides[other], by, min_delta)
            rows = Rows(found.columns, found.values[:top])
            document = enclosing.enclosing_document(found, side, sides[other], style, with_shares=stats)
        elif other:
            found = comparison.compare(database, side, sides[other], choice)
            rows = comparison.comparison_rows(found, min_delta, top)
            document = comparison.comparison_document(found, side, sides[other], style, min_delta)
            if for_programs:
                warn(*comparison.comparison_warnings(found, side, sides[other]))
        elif history:
            found = rows = op_history(database, side, history)
            document = history_document(found, history, style)
        elif kind:
            found = timeline.timeline(database, side, choice, kind, bubble_threshold, by_device)
            rows = timeline.timeline_rows(found)
            document = Document([Code(timeline.timeline_text(found, side, kind, bubble_threshold, by_device))])
        elif by is Grain.FUNCTION:
            found = functions.functions(database, side, choice, sort)
            rows = Rows(found.columns, found.values[:top])
            document = functions.functions_document(found, side, style)
        else:
            found = rollup.roll_up(database, side, choice, grouping)
            rows = rollup.rollup_rows(found, top)
            document = rollup.rollup_document(found, side, grouping, style)

    if not found:
        tell("No ops match.")
    if format and (found or for_programs):
        show_report(document, rows, format)
    elif found:
        print(piped(document), end="", flush=True)


def _check_flags(choice: Choice, grouping: Grouping, reports: dict[str, object]) -> None:
    asked = [flag for flag, value in reports.items() if value]
    if len(asked) > 1:
        raise InputError(f"{' and '.join(asked)} are different reports", remedy="Ask for one at a time.")
    if choice.head is not None and choice.tail is not None:
        raise InputError("--head and --tail exclude each other", remedy="Give one of them.")
    if grouping.sort in (Sort.AVG_PMU, Sort.MAX_PMU) and grouping.pmu_index is None:
        raise InputError(f"--sort {grouping.sort} needs a counter", remedy="Choose one with --pmu-index.")
    takes_grain = grouping.grain in _ENCLOSING and asked in (["--compare"], ["--flame"], ["--perfetto"])
    if asked and (grouping.stats or grouping.grain is not Grain.SHAPE) and not takes_grain:
        remedy = "Leave them out, or use --by layer or --by function." if reports["--compare"] else "Leave them out."
        raise InputError(f"--by and --stats shape the rollup, not {asked[0]}", remedy=remedy)
    if reports["--compare"] and grouping.by_device:
        raise InputError("--compare cannot split by device", remedy="Name one, as in --device HTP0.")
    if reports["--history"] and (choice != Choice() or grouping.by_device):
        raise InputError("--history covers whole runs", remedy="Leave out --filter, --device, --head and --tail.")


def _widths(flags: list[str]) -> dict[str, int]:
    widths = {}
    for flag in flags:
        name, _, number = flag.partition(":")
        if number.isdecimal() and len(number) < 5:
            widths[name.lower()] = int(number)
        else:
            warn(f"--width {flag!r} is ignored; write it as COLUMN:N, as in dims:60")
    return widths
