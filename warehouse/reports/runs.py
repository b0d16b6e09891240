"""Lists of runs and of their results."""

from collections.abc import Iterable, Iterator, Sequence

from warehouse.errors import InputError
from warehouse.reports.cases import case_name, commit_title, job_title
from warehouse.reports.document import Block, Heading
from warehouse.reports.text import quantity
from warehouse.rows import Rows
from warehouse.store.database import Database

RESULTS_SHOWN = 200

_FIGURES = ("value", "low", "high")
_COLUMNS = ("run_id", "started_at", "suite", "backend", "label", "status", "commit", "host", "device", "results", "ops")


def list_runs(database: Database, selector: str | None = None) -> Rows:
    """Every run that matches, whatever its status or commit, newest first."""
    if selector is None:
        return database.query("FROM runs ORDER BY started_at DESC, landed_at DESC")
    runs = database.query(
        "FROM runs SEMI JOIN selector_matches($1) USING (run_id) ORDER BY started_at DESC, landed_at DESC", selector
    )
    if not runs:
        raise InputError(f'no run matches "{selector}"', remedy="`benchhouse runs` lists them.")
    return runs


def runs_table(runs: Rows, columns: Sequence[str] = _COLUMNS) -> Rows:
    """The columns of `runs` that fit a terminal."""
    lines = []
    for run in runs:
        shown = run | {
            "run": run["run_id"][:8],
            "backend": job_title(run["backend"], run["matrix"]),
            "commit": commit_title(run),
            "results": run["result_count"],
            "ops": run["op_count"],
        }
        lines.append([shown[column] for column in columns])
    return Rows(columns, lines)


def results_table(database: Database, invocation_id: str) -> list[Block]:
    """The primary results of one invocation's ok runs."""
    results = list(
        database.query(
            "FROM results WHERE invocation_id = $1 AND is_primary AND status = 'ok' ORDER BY started_at, seq",
            invocation_id,
        )
    )
    lines = [
        [row["run_id"][:8], row["backend"], case_name(row), *(quantity(row[key], row["unit"]) for key in _FIGURES)]
        for row in results[:RESULTS_SHOWN]
    ]
    if not lines:
        return []
    more = [f"And {len(results) - len(lines)} more, in the view `results`."] if len(results) > len(lines) else []
    return [Heading("Results"), Rows(("run", "backend", "benchmark", *_FIGURES), lines), *more]


def kept_logs(database: Database, selector: str) -> Iterator[tuple[str, Iterable[bytes]]]:
    """For each matching run, a line on how it ended and then its logs, each with a title."""
    from warehouse.loading.sources import kept_bytes

    for run in reversed(list(list_runs(database, selector))):
        logs = database.query(
            "SELECT DISTINCT source FROM stored_sources WHERE run_id = $1 AND role != 'input' ORDER BY source",
            run["run_id"],
        ).column("source")
        notes = [run["status"], run["error"], None if logs else "no log is kept"]
        yield f"run {run['run_id']} of {run['backend']}: {'; '.join(filter(None, notes))}", []
        for name in logs:
            yield name, kept_bytes(database, run["run_id"], name)
