"""Runs the SQL of the dashboard's console, in a process of its own that is ended when it passes a limit."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import chain, islice
from typing import Any

import psutil

from warehouse.analysis.changes_view import provide_changes
from warehouse.errors import BenchhouseError, InputError
from warehouse.reports.output import Format, stream
from warehouse.reports.output.as_json import plain
from warehouse.store.database import Database
from warehouse.store.querying.read_only import confine, is_query
from warehouse.store.querying.user_sql import Session

POLL_SECONDS = 0.05
_ELSEWHERE = "Ask for less, or use `benchhouse sql`, which has no such limit."


@dataclass(frozen=True)
class Limits:
    """A table shows its first `rows`. A download is whole or refused."""

    seconds: float = 30
    megabytes: int = 1500
    rows: int = 10_000
    rows_in_csv: int = 200_000
    result_megabytes: int = 50


def run_in_console(home: str, sql: str, limits: Limits, *, as_csv: bool) -> bytes:
    """CSV, or JSON with the `columns`, the `rows`, and whether those are cut."""
    request: bytes | None = json.dumps([home, sql, asdict(limits), as_csv]).encode()
    pipe, deadline = subprocess.PIPE, time.monotonic() + limits.seconds
    with subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=pipe, stdout=pipe, stderr=pipe) as process:
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    result, complaint = process.communicate(request, timeout=POLL_SECONDS)
                    break
                request = None
                _check(process.pid, deadline, limits)
        finally:
            process.kill()
    if process.returncode:
        raise InputError(complaint.decode(errors="replace").strip()[-4000:] or "the query ended its process")
    return result


def _check(pid: int, deadline: float, limits: Limits) -> None:
    if time.monotonic() > deadline:
        raise InputError(f"the query took more than {limits.seconds:g} seconds", remedy=_ELSEWHERE)
    # DuckDB's own limit leaves out strings, lists and results.
    with suppress(psutil.NoSuchProcess):
        if psutil.Process(pid).memory_info().rss > limits.megabytes * 1e6:
            raise InputError(f"the query took more than {limits.megabytes:,} MB of memory", remedy=_ELSEWHERE)


def _result(home: str, sql: str, limits: Limits, as_csv: bool) -> bytes:
    with Database(home) as database:
        provide_changes(database)
        confine(database, megabytes=limits.megabytes * 2 // 3)
        columns, rows = _last_query(Session(database), sql)
        most = limits.rows_in_csv if as_csv else limits.rows
        first = list(islice(rows, most + 1))
    if not as_csv:
        cells = json.loads(json.dumps(plain(first[:most])), parse_int=_exact)
        text = json.dumps({"columns": columns, "rows": cells, "is_cut": len(first) > most})
    elif len(first) > most:
        raise InputError(f"a download has at most {most:,} rows", remedy=_ELSEWHERE)
    else:
        text = "".join(stream(columns, [first], Format.CSV))
    if len(text) > limits.result_megabytes * 1e6:
        raise InputError(f"the result is larger than {limits.result_megabytes} MB", remedy=_ELSEWHERE)
    return text.encode()


def _exact(digits: str) -> int | str:
    """A browser would round a longer integer."""
    return int(digits) if len(digits) < 16 else digits


def _last_query(session: Session, sql: str) -> tuple[list[str], Iterator[Sequence[Any]]]:
    statements = session.statements(sql)
    if [is_query(statement) for statement in statements] != [*[False] * (len(statements) - 1), True]:
        raise InputError("the console shows one query", remedy="Write one, after any temporary views that it needs.")
    for statement in statements:
        columns, batches = session.run(statement)
    return columns, chain.from_iterable(batches)


def main() -> None:
    home, sql, limits, as_csv = json.load(sys.stdin)
    try:
        sys.stdout.buffer.write(_result(home, sql, Limits(**limits), as_csv))
    except BenchhouseError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
