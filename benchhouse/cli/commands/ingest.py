from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from benchhouse.cli.options import FormatOption, HomeOption, TagOption, parse_tags
from benchhouse.cli.terminal import complain, progress, show_rows, tell, warn_of_diagnostics
from warehouse.errors import InputError
from warehouse.reports.output import Format
from warehouse.rows import Rows

COLUMNS = ("run_id", "source", "format", "results", "ops", "skipped")


def command(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files or result folders; - is stdin.")],
    as_format: Annotated[str | None, typer.Option("--as", metavar="FORMAT", help="Default: detected.")] = None,
    label: Annotated[str | None, typer.Option(help="A name to select the runs by.")] = None,
    suite: Annotated[str | None, typer.Option(help="Default: adhoc.")] = None,
    backend: Annotated[str | None, typer.Option(help="Default: named for the format.")] = None,
    device: Annotated[str | None, typer.Option(help="The kind of device, such as cpu or cuda.")] = None,
    host: Annotated[str | None, typer.Option(help="The machine that measured.")] = None,
    commit: Annotated[str | None, typer.Option(help="The commit that was measured.")] = None,
    at: Annotated[str | None, typer.Option(help="When it was measured, in ISO 8601; UTC without an offset.")] = None,
    tag: TagOption = None,
    keep_source: Annotated[bool, typer.Option("--keep-source", help="Keep files of 10 MB and more too.")] = False,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Land benchmark output in the warehouse, one run a path.

    Example: benchhouse ingest target/criterion --label before
    """
    from warehouse.loading.ingest import Flags, ingest, new_invocation_id, opened

    flags = Flags(as_format, label, suite, backend, device, host, commit, _time(at), parse_tags(tag), keep_source)
    invocation_id = new_invocation_id()
    sizes = [Path(path).stat().st_size if Path(path).is_file() else 0 for path in paths]
    rows, failed, done = [], False, 0
    with progress("Ingesting", sum(sizes) or None) as advance:
        for path, size in zip(paths, sizes, strict=True):
            try:
                with opened(path, lambda position, before=done: advance(before + position)) as source:  # type: ignore[misc]
                    runs = ingest(source, home, flags, invocation_id)
            except InputError as error:
                complain(error)
                failed = True
            else:
                if not runs[0].is_new:
                    tell(f"{path}: landed before, as run {runs[0].run_id}")
                warn_of_diagnostics(runs[0].warnings)
                rows += [[getattr(run, column) for column in COLUMNS] for run in runs]
            done += size
    if rows or format is not Format.TABLE:
        show_rows(Rows(COLUMNS, rows), format)
    if failed:
        raise typer.Exit(InputError.exit_code)


def _time(text: str | None) -> datetime | None:
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"--at {text!r} is not a time", remedy="Write it as 2026-03-01T14:30:00Z.") from None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
