"""A request checked against its suite and repository, before anything is started."""

from dataclasses import dataclass

from flows.config import MOST_REPEATS, Suite
from flows.measuring.placement import Placement, placements
from flows.request import Request
from flows.suite.jobs import backends_in_order
from flows.suite.loading import load_suite
from flows.suite.revision import Revision, as_it_is, at_ref, baseline_branch
from warehouse.errors import InputError

REPEATS_AGAINST = 5


@dataclass(frozen=True)
class Plan:
    """`placements` has the backends to run, each after those that it needs."""

    request: Request
    suite: Suite
    placements: dict[str, Placement]
    baseline_branch: str | None
    revision: Revision
    against: Revision | None
    repeats: int


def make_plan(request: Request) -> Plan:
    suite, folder = load_suite(request.suite_file), request.suite_file.parent
    if request.repeats is not None and not 1 <= request.repeats <= MOST_REPEATS:
        raise InputError(f"repeats must be from 1 to {MOST_REPEATS}")
    names = backends_in_order(suite, request.backends)
    _check_formats(request, suite, names)
    if "" in (request.ref, request.against):
        raise InputError("--ref and --against cannot be empty", remedy="Is a variable not set?")
    baseline = (suite.baseline_branch or "").removeprefix("origin/") or baseline_branch(folder)
    if request.ref:
        revision = at_ref(folder, request.ref, baseline, followed=request.ref == suite.follow)
    else:
        revision = as_it_is(folder, baseline)
    judges = request.against or request.fail_on_regression is not None
    if judges and revision.dirty and (queued := [name for name in names if suite.backends[name].queue]):
        raise InputError(
            f"{queued[0]} runs on a worker, which would not see your uncommitted changes",
            remedy="Commit and push them first.",
        )
    # A suite's usual single repeat would leave a comparison without an estimate of the noise.
    usual_repeats = max(suite.repeats or 1, REPEATS_AGAINST if request.against else 1)
    return Plan(
        request,
        suite,
        placements(suite, names, request.device),
        baseline,
        revision,
        at_ref(folder, request.against, baseline) if request.against else None,
        request.repeats or usual_repeats,
    )


def _check_formats(request: Request, suite: Suite, names: list[str]) -> None:
    from warehouse.readers.registry import reader_named

    for name in names:
        try:
            if format := suite.backends[name].format:
                reader_named(format)
        except InputError as error:
            raise InputError(f"{name}: {error.cause}", source=str(request.suite_file), remedy=error.remedy) from None
