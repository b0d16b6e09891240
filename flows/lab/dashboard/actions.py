"""What a page can start. It names runs, series and findings; all else comes from the warehouse and the suite."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from warehouse.analysis.acceptance import decide
from warehouse.analysis.series import SeriesChoice
from warehouse.errors import InputError
from warehouse.masking import masked
from warehouse.reports.text import counted
from warehouse.rows import Row
from warehouse.store.database import Database

# Takes a flow's name, a suite's name and the flow's parameters, and gives the id of the new flow run.
Start = Callable[[str, str, dict[str, Any]], str]

_RUN = "SELECT *, NULL AS benchmark FROM runs WHERE run_id = $1"
_RESULT = "FROM results WHERE run_id = $1 AND series_id = $2"
_FINDING = "FROM findings WHERE finding_id = $1 AND status = $2 ORDER BY abs(delta_pct) DESC NULLS FIRST, series_id"


class Subject(BaseModel):
    """A finding's series of one status, or a run with perhaps one series. A bisection starts at `earlier_run`."""

    model_config = ConfigDict(extra="forbid", str_max_length=2000)

    finding: str | None = None
    status: str | None = None
    run: str | None = None
    series: str | None = None
    earlier_run: str | None = None
    note: str | None = None
    undo: bool = Field(default=False, strict=True)


def rerun(database: Database, subject: Subject, start: Start) -> dict[str, str]:
    """Measures a run's commit again, or a finding's two commits in turns."""
    rows = _rows(database, subject)
    first = rows[0]
    if subject.finding:
        refs = {"ref": _known(first["bad_sha"]), "against": first["good_sha"]}
    else:
        refs = {"ref": _commit_of(first)}
    backends = sorted({row["backend"].removesuffix(":profile") for row in rows})
    benchmarks = sorted({row["benchmark"] for row in rows if row["benchmark"]})
    return {"flow_run_id": start("benchmark", first["suite"], refs | {"backends": backends, "benchmarks": benchmarks})}


def bisect(database: Database, subject: Subject, start: Start) -> dict[str, str]:
    first = _rows(database, subject)[0]
    if subject.finding:
        good, bad = _known(first["good_sha"]), _known(first["bad_sha"])
    else:
        good, bad = _commit_of(_found(database, _RESULT, subject.earlier_run, subject.series)[0]), _commit_of(first)
    if not first["is_primary"]:
        raise InputError("a bisection follows a benchmark's primary metric", remedy="Choose a point of that metric.")
    if good == bad:
        raise InputError("both ends are the same commit", remedy="Choose runs of two commits.")
    params = [f"{key}={value}" for key, value in first["params"].items()]
    wanted = {"good": good, "bad": bad, "benchmark": first["benchmark"], "params": params}
    return {"flow_run_id": start("bisect", first["suite"], wanted | {"backends": [first["backend"]]})}


def accept(database: Database, subject: Subject, start: Start) -> dict[str, str]:
    """Accepts a finding, or one series' change at a run's commit."""
    first = _rows(database, subject)[0]
    if subject.finding:
        choice, names = SeriesChoice(suite=first["suite"]), [subject.finding]
    else:
        choice = SeriesChoice(first["benchmark"], first["suite"], first["backend"], first["host"], first.get("metric"))
        names = [first["commit_sha"] or first["run_id"]]
    note = masked(subject.note or "") or None
    changes = decide(database, choice, names, note, is_accepted=not subject.undo, series_id=subject.series)
    return {"message": f"{counted(len(changes), 'change')} {'will alert again' if subject.undo else 'accepted'}."}


def _rows(database: Database, subject: Subject) -> list[Row]:
    if subject.finding:
        return _found(database, _FINDING, subject.finding, subject.status)
    if subject.series:
        return _found(database, _RESULT, subject.run, subject.series)
    return _found(database, _RUN, subject.run)


def _found(database: Database, sql: str, *ids: str | None) -> list[Row]:
    if not all(ids) or not (rows := list(database.query(sql, *ids))):
        raise InputError("the warehouse has no such run, series or finding", remedy="Reload the page.")
    return rows


def _commit_of(run: Row) -> str:
    if run["dirty"]:
        raise InputError("this run had edits that were never committed", remedy="Choose a run without edits.")
    return _known(run["commit_sha"])


def _known(sha: str | None) -> str:
    if not sha:
        raise InputError("no commit is known for this", remedy="Choose a run that was made in a git repository.")
    return sha


ACTIONS = {"rerun": rerun, "bisect": bisect, "accept": accept}
