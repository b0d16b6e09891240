import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.terminal import show_rows, warn_if_absent
from warehouse.errors import InputError
from warehouse.reports.output import Format


def command(
    query: Annotated[
        str | None, typer.Argument(metavar="[QUERY]", help="SQL, a .sql file, or - for stdin. Default: a shell.")
    ] = None,
    file: Annotated[Path | None, typer.Option("--file", "-f", help="Read the SQL from this file.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the result to a .parquet, .csv, .json or .md file.")
    ] = None,
    views: Annotated[
        bool, typer.Option("--views", help="List the views or, given the name of one, what its columns mean.")
    ] = False,
    attach: Annotated[bool, typer.Option("--attach", help="Print a script that gives any DuckDB the views.")] = False,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Run read-only SQL over all runs.

    Example: benchhouse sql "SELECT benchmark, median(value) FROM results GROUP BY ALL"
    """
    from benchhouse.cli.opening import in_step_with_git
    from benchhouse.cli.querying import run_script
    from warehouse.analysis.changes_view import provide_changes
    from warehouse.store.querying.user_sql import Session

    if sum([query is not None and not views, file is not None, views, attach]) > 1 or (output and (views or attach)):
        raise InputError("these arguments do not go together", remedy="Give one of QUERY, --file, --views, --attach.")
    with in_step_with_git(home) as database:
        provide_changes(database)
        if views:
            from warehouse.store.querying.column_docs import describe_view, list_views

            show_rows(describe_view(database, query) if query else list_views(), format)
        elif attach:
            from warehouse.store.querying.attach import attach_script

            warn_if_absent(database.snapshot)
            print(attach_script(database), end="")
        elif query is None and file is None and output is None and sys.stdin.isatty():
            from benchhouse.cli.shell import Shell

            warn_if_absent(database.snapshot)
            Shell(Session(database), format).run()
        else:
            run_script(Session(database), _script(query, file), format, output)
            if database.has_shown_tables:
                warn_if_absent(database.snapshot)


def _script(query: str | None, file: Path | None) -> str:
    from warehouse.decoding import whole_text
    from warehouse.store.querying.project_sql import read_sql_file

    if file:
        return read_sql_file(file)
    if query is None or query == "-":
        return whole_text(sys.stdin.buffer.read(), "standard input")
    return read_sql_file(Path(query)) if re.fullmatch(r"(?!.*--)[^\n]*\.sql", query) else query
