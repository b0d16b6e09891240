"""Turns the patterns of --benchmark into names, which only a whole run of a job can show."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from flows.suite.config import Suite
from flows.suite.jobs import Job, jobs_of
from warehouse.errors import InputError
from warehouse.reports.text import first_few
from warehouse.store.database import Database

if TYPE_CHECKING:
    from flows.planning.invocation import Invocation

# The tag of a run that `run_only` made.
PARTIAL_TAG = "partial"
NAMES_SHOWN = 20


def chosen_rounds(invocation: "Invocation", job: Job, patterns: Sequence[str]) -> Iterator[Job]:
    """The job without end, narrowed to the benchmarks that fit. The caller lands a run between two.

    Where none is known to fit, the job runs whole to show what it has, and no more if it has none.
    """
    only: list[str] = []
    if patterns:
        with invocation.database() as database:
            only = fitting_names(database, invocation.suite, job, patterns) or []
            is_complete = not _unmatched(database, invocation.suite, list(invocation.plan.placements), patterns)
        if not (only and is_complete):
            yield job
            with invocation.database() as database:
                if not (only := fitting_names(database, invocation.suite, job, patterns) or []):
                    return
    while True:
        yield replace(job, only=tuple(only))


def backends_that_may_fit(database: Database, suite: Suite, names: list[str], patterns: Sequence[str]) -> list[str]:
    """Leaves out the backends that are known to have none of the benchmarks, unless some pattern fits nothing yet."""
    if not patterns or _unmatched(database, suite, names, patterns):
        return names
    return [
        name
        for name in names
        if any(fitting_names(database, suite, job, patterns) != [] for job in jobs_of(suite, name))
    ]


def check_patterns(database: Database, invocation_id: str, patterns: Sequence[str]) -> None:
    """Raises if a pattern fits nothing that the invocation has measured."""
    if not patterns:
        return
    measured = "SELECT DISTINCT benchmark FROM results WHERE invocation_id = $1 ORDER BY ALL"
    names = database.query(measured, invocation_id).column("benchmark")
    for pattern in patterns:
        if not _chosen(database, names, [pattern]):
            known = f"It reports {first_few(names, NAMES_SHOWN)}." if names else "It reports none at all."
            raise InputError(f"the suite reports no benchmark that fits {pattern!r}", remedy=known)


def fitting_names(database: Database, suite: Suite, job: Job, patterns: Sequence[str]) -> list[str] | None:
    """None if the job has never run whole."""
    known = database.query("FROM known_benchmarks($1, $2)", suite.name, job.name)
    return next((_chosen(database, row["names"], patterns) for row in known if row["matrix"] == job.matrix), None)


def _unmatched(database: Database, suite: Suite, backends: list[str], patterns: Sequence[str]) -> list[str]:
    known = (database.query("FROM known_benchmarks($1, $2)", suite.name, backend) for backend in backends)
    names = [name for rows in known for row in rows for name in row["names"]]
    return [pattern for pattern in patterns if not _chosen(database, names, [pattern])]


def _chosen(database: Database, names: list[str], patterns: Sequence[str]) -> list[str]:
    ((chosen,),) = database.query("SELECT chosen_names($1::TEXT[], $2::TEXT[])", names, list(patterns)).values
    return sorted(chosen)
