"""Sends the results of a user's SQL to the terminal or to a file."""

import sys
from pathlib import Path

from benchhouse.cli.terminal import tell
from warehouse.errors import InputError
from warehouse.reports.files import replacing
from warehouse.reports.output import Format, stream
from warehouse.reports.text import printable
from warehouse.store.querying.read_only import is_query
from warehouse.store.querying.user_sql import Session

_PLAN_COLUMNS = ["explain_key", "explain_value"]


def run_script(session: Session, script: str, format: Format, output: Path | None = None) -> None:
    statements = session.statements(script)
    queries = sum(map(is_query, statements))
    if not queries:
        raise InputError("there is no query in this SQL", remedy='Try benchhouse sql "FROM runs".')
    if queries > 1 and (output or format.is_for_programs):
        raise InputError(f"this output holds one result, and there are {queries} queries", remedy="Run each by itself.")
    for statement in statements:
        if output and is_query(statement):
            _write(session, statement, format, output)
        else:
            show_result(session, statement, format)


def show_result(session: Session, statement: str, format: Format, *, most_rows: int | None = None) -> None:
    columns, batches = session.run(statement)
    if not is_query(statement):
        return
    if columns == _PLAN_COLUMNS and format is Format.TABLE:
        print(printable("\n".join(plan for batch in batches for _, plan in batch), keep_newlines=True))
        return
    first = next(batches) if most_rows else []
    for piece in stream(columns, [first[:most_rows]] if most_rows else batches, format):
        # CSV keeps control characters, which a terminal would obey.
        print(printable(piece, keep_newlines=True) if sys.stdout.isatty() else piece, end="", flush=True)
    if most_rows and len(first) > most_rows:
        tell(f"Only the first {most_rows} rows; `.rows all` shows every one.")


def _write(session: Session, statement: str, format: Format, output: Path) -> None:
    suffix = output.suffix.lower().removeprefix(".")
    if format is Format.TABLE and suffix not in ("", "txt", "parquet", *Format):
        raise InputError(
            f"cannot write .{suffix} files", remedy="End the name in .parquet, .csv, .json or .md, or give --format."
        )
    if format is not Format.TABLE and suffix in ("parquet", *Format) and suffix != format:
        raise InputError(f"--format {format} does not go with a .{suffix} file", remedy="Leave --format out.")
    with replacing(output, session.database) as path:
        if suffix == "parquet":
            session.write_parquet(statement, path)
        else:
            with path.open("w", encoding="utf-8", newline="") as file:
                file.writelines(stream(*session.run(statement), Format(suffix) if suffix in list(Format) else format))
