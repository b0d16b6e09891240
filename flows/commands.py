"""What the commands call. Each checks its input, finds a server, and only then imports Prefect."""

from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flows.bisecting.history import commits_between, commits_in_range
from flows.orchestration.prefect_server import Server, any_server, lasting_server, running_server
from flows.planning.plan import Plan, make_plan
from flows.planning.request import Request
from flows.suite.loading import load_suite
from warehouse.errors import InputError
from warehouse.masking import masked

if TYPE_CHECKING:
    from flows.orchestration.launch import Outcome
    from flows.reporting.report import Report
    from warehouse.reports.backfill import Backfilled
    from warehouse.reports.bisection import Bisected
    from warehouse.rows import Rows


def run(request: Request) -> "Outcome[Report]":
    plan = make_plan(request)
    return _launch(
        "benchmark",
        plan,
        ref=request.ref,
        against=request.against,
        benchmarks=list(request.benchmarks),
        repeats=None if request.goes_until_known else plan.repeats,
        label=request.label and masked(request.label),
    )


def bisect(request: Request, good: str, bad: str, benchmark: str, params: list[str]) -> "Outcome[Bisected]":
    good, *_, bad = commits_between(request.suite_file.parent, good, bad)
    return _launch("bisect", make_plan(request), good=good, bad=bad, benchmark=benchmark, params=params)


def backfill(request: Request, commits: str, **choice: Any) -> "Outcome[Backfilled]":
    start, *_, end = commits_in_range(request.suite_file.parent, commits)
    wanted = {"benchmarks": list(request.benchmarks), "repeats": request.repeats}
    return _launch("backfill", make_plan(request), commits=f"{start}..{end}", **wanted, **choice)


def investigate(request: Request) -> "Outcome[Rows]":
    return _launch("investigate", make_plan(request))


def _launch(flow_name: str, plan: Plan, **parameters: Any) -> "Outcome[Any]":
    home = plan.request.home
    if queued := [name for name in plan.placements if plan.suite.backends[name].queue]:
        _require_server(home, f"backend {queued[0]} runs on a worker, which needs a server")
    with any_server(home) as server:
        from flows.orchestration.launch import launch

        flow = getattr(import_module(f"flows.{flow_name}"), flow_name)
        return launch(flow, plan, server, backends=list(plan.request.backends), **parameters)


def serve(
    suite_files: Sequence[Path],
    home: str,
    bind: str,
    port: int,
    parallel: int,
    on_ready: Callable[[Server, str, str], None],
) -> None:
    suites = _by_name(suite_files)
    with lasting_server(home, bind, port) as server:
        from flows.lab import serve as lab
        from flows.orchestration.launch import explaining_server_errors

        with explaining_server_errors(server):
            lab.serve(suites, home, server, bind, parallel, on_ready)


def work(queue: str, suite_files: Sequence[Path], home: str) -> None:
    suites = _by_name(suite_files)
    server = _require_server(home, "a worker needs a server")
    from flows.orchestration.launch import explaining_server_errors
    from flows.queues import worker

    with explaining_server_errors(server):
        worker.work(queue, suites, home)


def _require_server(home: str, why: str) -> Server:
    if server := running_server(home):
        return server
    raise InputError(
        why, remedy="Start `benchhouse serve`; on another host, set PREFECT_API_URL and PREFECT_API_AUTH_STRING."
    )


def _by_name(suite_files: Sequence[Path]) -> dict[str, Path]:
    suites: dict[str, Path] = {}
    for path in suite_files:
        name = load_suite(path).name
        if suites.setdefault(name, path) != path:
            raise InputError(f"{suites[name]} is called {name} too", source=str(path), remedy="Change one `name`.")
    return suites
