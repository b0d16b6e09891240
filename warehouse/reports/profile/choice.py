"""Which runs a report is about, and which of their ops."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import duckdb

from warehouse.errors import InputError
from warehouse.store.database import Database

# Queries bind $1 to the run ids and $2 to $5 to `Choice.parameters`.
CHOSEN_OPS = "chosen_ops($1, $2, $3, $4, $5)"


@dataclass(frozen=True)
class Side:
    """The runs of a selector that have ops. `name` is what the user called them."""

    name: str
    selector: str
    runs: Sequence[dict[str, Any]]

    @property
    def run_ids(self) -> list[str]:
        return [run["run_id"] for run in self.runs]


@dataclass(frozen=True)
class Choice:
    """The flags that narrow a profile. `head` and `tail` count the ops of each device."""

    devices: list[str] | None = None
    pattern: str | None = None
    head: int | None = None
    tail: int | None = None

    @property
    def parameters(self) -> tuple[Any, ...]:
        return self.devices, self.pattern, self.head, self.tail

    @property
    def needs_raw_ops(self) -> bool:
        return (self.pattern, self.head, self.tail) != (None, None, None)


def find_side(database: Database, selector: str, name: str | None = None) -> Side:
    runs = database.query("FROM profiled_runs($1) ORDER BY started_at, run_id", selector)
    return Side(name or selector, selector, list(runs))


def is_sampled(database: Database, side: Side) -> bool:
    """Whether the side has nothing but sampled call stacks."""
    return set(_categories(database, side)) == {"function"}


def _categories(database: Database, side: Side) -> list[str]:
    return database.query("SELECT DISTINCT category FROM landed_totals($1, NULL)", side.run_ids).column("category")


def require_same_kind(database: Database, a: Side, b: Side) -> None:
    if is_sampled(database, a) != is_sampled(database, b):
        raise InputError(
            f"one of {a.name} and {b.name} has only call stacks, and the other has ops",
            remedy="Compare profiles of one kind; backend=NAME in a selector chooses among a suite's.",
        )


def require_functions(database: Database, side: Side) -> None:
    if "function" not in _categories(database, side):
        raise InputError(
            "this profile has no call stacks",
            source=side.name,
            remedy='Give the backend a profile table with = "perf" or "py-spy", and use `run --profile`. '
            "Or pass what `perf script` prints, or folded stacks.",
        )


def require_layers(database: Database, side: Side) -> None:
    prepare_raw_ops(database, side.run_ids, Choice())
    if not database.query("FROM layered_runs($1)", side.run_ids):
        raise InputError(
            "this profile has no layers",
            source=side.name,
            remedy="In PyTorch, record with with_stack=True and with_modules=True, or put record_function around each "
            "module. For Nsight Systems, add NVTX ranges and pass the .sqlite file. docs/profilers.md has the others.",
        )


def checked_side(database: Database, selector: str, name: str, choice: Choice) -> Side:
    """A side that has ops, on the chosen devices."""
    side = find_side(database, selector, name)
    if not side.runs:
        raise InputError(
            "no op profile here",
            source=name,
            remedy="Profiles come from torch.profiler, perf, nsys, llama.cpp with GGML_HEXAGON_PROFILE=1 and -v, and "
            "the other tools in docs/profilers.md.",
        )
    if choice.devices and not database.query("FROM landed_totals($1, $2) LIMIT 1", side.run_ids, choice.devices):
        known = database.query("SELECT DISTINCT device FROM landed_totals($1, NULL) ORDER BY 1", side.run_ids)
        raise InputError(
            f"no ops ran on {', '.join(choice.devices)}",
            source=name,
            remedy=f"Its devices are {', '.join(map(str, known.column('device')))}.",
        )
    return side


def prepare_raw_ops(database: Database, run_ids: list[str], choice: Choice) -> None:
    """Readies the database for a query over `CHOSEN_OPS`."""
    kept = database.query("SELECT run_id FROM stored_ops WHERE seq = 0 AND run_id IN (SELECT unnest($1))", run_ids)
    if pruned := sorted(set(run_ids) - set(kept.column("run_id"))):
        raise InputError(
            f"this report needs the single ops of run {pruned[0]}, and `prune` has dropped them",
            remedy="The rollup (--by op, for call stacks), --device, --compare and --history still work. "
            "For the rest, `benchhouse forget` the run and ingest its log again.",
        )
    if choice.pattern is not None:
        _prepare_pattern(database, choice.pattern)


def _prepare_pattern(database: Database, pattern: str) -> None:
    """Patterns are Python's. DuckDB runs them itself unless RE2 lacks something they use, such as a lookahead."""
    try:
        compiled = re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        remedy = r"Put \ before a character that should stand for itself."
        raise InputError(f"--filter {pattern!r} is not a regular expression: {error}", remedy=remedy) from error
    try:
        database.connection.execute("SELECT regexp_matches('', $1)", [pattern])
        # RE2 takes this repeat for plain text.
        if "{," not in pattern:
            return
    except duckdb.Error:
        pass
    database.create_views_for("line_matches")
    database.connection.create_function(
        "python_search",
        lambda line: compiled.search(line) is not None,
        [database.connection.dtype("VARCHAR")],
        database.connection.dtype("BOOLEAN"),
    )
    database.connection.execute("CREATE OR REPLACE MACRO line_matches(op_text, pattern) AS python_search(op_text)")
