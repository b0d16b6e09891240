from pathlib import Path
from typing import Annotated

import typer

from benchhouse.cli.options import FormatOption, HomeOption, TagOption
from benchhouse.cli.terminal import complain, progress, show_rows, tell, warn_of_diagnostics
from warehouse.errors import InputError
from warehouse.reports.output import Format
from warehouse.rows import Rows
from warehouse.settings import parse_settings

COLUMNS = ("run_id", "source", "format", "results", "ops", "skipped")


def _formats(incomplete: str) -> list[str]:
    from warehouse.readers.registry import readers

    return sorted(name for name in readers() if name.startswith(incomplete))


def command(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files or result folders; - is stdin.")],
    as_format: Annotated[
        str | None, typer.Option("--as", metavar="FORMAT", help="Default: detected.", autocompletion=_formats)
    ] = None,
    label: Annotated[str | None, typer.Option(help="A name to select the runs by.")] = None,
    suite: Annotated[str | None, typer.Option(help="Default: adhoc.")] = None,
    backend: Annotated[str | None, typer.Option(help="Default: named for the format.")] = None,
    device: Annotated[str | None, typer.Option(help="The kind of device, such as cpu or cuda.")] = None,
    host: Annotated[str | None, typer.Option(help="The machine that measured.")] = None,
    commit: Annotated[str | None, typer.Option(help="The commit that was measured.")] = None,
    at: Annotated[str | None, typer.Option(help="When it was measured, in ISO 8601; UTC without an offset.")] = None,
    tag: TagOption = None,
    keep_source: Annotated[bool, typer.Option("--keep-source", help="Keep files of 10 MB and more too.")] = False,
    encoding: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Such as cp1252 or gbk. Default: UTF-8. A byte order mark wins."),
    ] = None,
    unit: Annotated[
        str | None,
        typer.Option("--unit", metavar="UNIT", help="Such as ms or GB/s, for a format that names none."),
    ] = None,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Land benchmark output in the warehouse, one run a path.

    Example: benchhouse ingest target/criterion --label before
    """
    from warehouse.loading.flags import Flags, moment
    from warehouse.loading.ingest import Ingestion
    from warehouse.loading.opening import opened
    from warehouse.store.database import Database

    flags = Flags(
        as_format,
        label,
        suite,
        backend,
        device,
        host,
        commit,
        moment(at),
        parse_settings(tag, "--tag"),
        keep_source,
        encoding,
        unit,
    )
    sizes = [_size(path) for path in paths]
    rows, failed, done = [], 0, 0
    try:
        with (
            Database(home) as database,
            Ingestion(database, flags) as ingestion,
            progress("Ingesting", sum(sizes) or None) as advance,
        ):
            for path, size in zip(paths, sizes, strict=True):
                try:
                    with opened(path, flags.encoding, flags.unit, lambda read: advance(done + read)) as source:  # noqa: B023
                        runs = ingestion.ingest(source)
                except InputError as error:
                    complain(error)
                    failed += 1
                else:
                    new = sum(run.is_new for run in runs)
                    if not new:
                        tell(f"{runs[0].source}: landed before, as run {runs[0].run_id}")
                    elif new < len(runs):
                        tell(f"{runs[0].source}: landed the {new} of its {len(runs)} runs that were missing")
                    warn_of_diagnostics(runs[0].warnings)
                    rows += [[getattr(run, column) for column in COLUMNS] for run in runs]
                done += size
                advance(done)
    finally:
        # Also after Ctrl-C or a full disk: these runs have landed.
        if rows or (failed and format is not Format.TABLE):
            show_rows(Rows(COLUMNS, rows), format)
    if failed:
        if len(paths) > 1:
            tell(f"{failed} of {len(paths)} paths did not land.")
        raise typer.Exit(InputError.exit_code)


def _size(path: str) -> int:
    try:
        return Path(path).stat().st_size
    except OSError:
        return 0
