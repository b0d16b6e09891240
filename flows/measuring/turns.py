"""The one way to tell two commits apart: run them in turns, and go on with what is undecided until it is known."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta

from flows.measuring.goal import Goal
from flows.planning.invocation import STEP_TAG, Invocation, Side
from flows.planning.selection import chosen_rounds
from flows.suite.jobs import Job
from flows.system.console import say, warn
from flows.system.waiting import machine_shared
from warehouse.reports.comparison.gate import failed_in_b, standings
from warehouse.reports.comparison.query import select_deltas
from warehouse.reports.text import counted, first_few
from warehouse.rows import Row
from warehouse.selectors import selector_of

# How long progress goes unsaid while nothing more is decided.
QUIET_SECONDS = 20


@dataclass(frozen=True)
class Question:
    """A goal, and the two sides that are to run for it."""

    a: Side
    b: Side
    goal: Goal


@dataclass
class Budget:
    """The seconds left for measuring, and the number of jobs that are still to share them."""

    seconds: float
    jobs: int = 1


def turns(invocation: Invocation, job: Job, question: Question, budget: Budget, done: int = 0) -> Iterator[Job]:
    """The job once for each pair of runs, narrowed to the undecided benchmarks. The caller lands a pair between two.

    The first pairs may take all of the budget, since without them nothing is known. Further ones keep to a fair share.
    `done` pairs have landed earlier.
    """
    plan, began = invocation.plan, time.monotonic()
    whole, share = budget.seconds, budget.seconds / max(budget.jobs, 1)
    budget.jobs -= 1
    first_rounds = chosen_rounds(invocation, job, question.goal.benchmarks)
    left = question.goal.undecided(look(invocation, job, question)) if done >= plan.repeats else []
    narrows, shown = True, began
    for pairs in range(done + 1, plan.most_repeats + 1):
        if pairs > plan.repeats:
            due = replace(job, only=tuple(sorted({row["benchmark"] for row in left})) if narrows else ())
        elif first := next(first_rounds, None):
            due = first
        else:
            return
        pair_began = time.monotonic()
        yield due
        earlier = left
        if pairs >= plan.repeats:
            rows = look(invocation, job, question)
            left = question.goal.undecided(rows)
            if due.uses_run_only and (missed := _without_a_new_run(earlier, left)):
                warn(f"{job.title}: run_only did not measure {first_few(missed)}, so the whole `run` takes its place")
                narrows = False
        spent, a_pair = time.monotonic() - began, time.monotonic() - pair_began
        budget.seconds = whole - spent
        affordable = int(((whole if pairs < plan.repeats else share) - spent) / max(a_pair, 1e-3))
        if pairs >= plan.repeats:
            most_pairs = max(0, min(plan.most_repeats - pairs, affordable))
            if len(left) != len(earlier) or not (left and most_pairs) or time.monotonic() - shown > QUIET_SECONDS:
                shown = time.monotonic()
                _show_progress(job, pairs, question.goal.wanted(rows), left, most_pairs, a_pair)
            if not left:
                return
        if affordable < 1 and pairs < plan.most_repeats:
            warn(f"{job.title}: the budget allows no more than {counted(pairs, 'pair')}; --budget raises it")
            return


def selectors(invocation: Invocation, question: Question, **terms: str) -> tuple[str, str]:
    """Those of the two sides' runs. A step has an id of its own, since several flow runs may work on it."""
    a, b = (
        selector_of(terms | ({} if STEP_TAG in side.tags else {"invocation_id": invocation.id}) | side.tags)
        for side in (question.a, question.b)
    )
    return (b, a) if question.goal.seeks_faster else (a, b)


def look(invocation: Invocation, job: Job, question: Question) -> list[Row]:
    """The job's rows of gate_standings, from all that has landed. None are left once a benchmark fails the gate."""
    goal = question.goal
    with machine_shared(f"comparing {invocation.suite.name}/{job.title}"), invocation.database() as database:
        select_deltas(database, *selectors(invocation, question, backend=job.name), goal.benchmarks)
        if goal.limits.pct is not None and failed_in_b(database, goal.benchmarks):
            return []
        return [row for row in standings(database, goal.limits) if job.matrix.items() <= row["params"].items()]


def _without_a_new_run(earlier: list[Row], now: list[Row]) -> list[str]:
    runs = {row["series_id_b"]: row["runs_b"] for row in earlier}
    return sorted({row["benchmark"] for row in now if runs.get(row["series_id_b"]) == row["runs_b"]})


def _show_progress(job: Job, pairs: int, rows: list[Row], left: list[Row], most_pairs: int, a_pair: float) -> None:
    if not (total := sum(row["standing"] != "ungated" for row in rows)):
        return
    progress = f"{job.title}: {total - len(left)} of {total} decided after {counted(pairs, 'pair')}."
    if left:
        progress += f" Left: {first_few(sorted({row['benchmark'] for row in left}))}."
    if left and most_pairs:
        progress += f" At most {most_pairs} more, in about {timedelta(seconds=round(most_pairs * a_pair))}."
    say(progress)
