"""The list of runs."""

from warehouse.errors import InputError
from warehouse.rows import Rows
from warehouse.store.database import Database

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


def runs_table(runs: Rows) -> Rows:
    """The columns of `runs` that fit a terminal."""
    lines = []
    for run in runs:
        matrix = "".join(f" {key}={value}" for key, value in run["matrix"].items())
        shown = run | {
            "backend": run["backend"] + matrix,
            "commit": (run["commit_sha"] or "")[:10] + ("+dirty" if run["dirty"] else ""),
            "results": run["result_count"],
            "ops": run["op_count"],
        }
        lines.append([shown[column] for column in _COLUMNS])
    return Rows(_COLUMNS, lines)
